// Package inventory keeps a list of the objects and Helm releases that a stack has put into a cluster. It removes those that
// the stack no longer wants, and fixes what a killed Helm has left. The Kubernetes plugin does the installing.
package inventory

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Cluster is one stack's way into a cluster. Each method makes one attempt, and can be repeated.
type Cluster struct {
	API     kubernetes.Interface
	Dynamic dynamic.Interface
	// ID is the stack's cluster ID, which names its ConfigMap.
	ID string
	// Namespace is where the plugin puts an object that names none.
	Namespace string
	// External says that the cluster outlives the stack.
	External bool
}

// listing names all that the stack has installed. It is kept in the cluster. So it is there for a destroy, which runs no
// program, and a snapshot that brings an object back brings its entry too.
type listing struct {
	Objects  []objectEntry  `json:"objects,omitempty"`
	Releases []releaseEntry `json:"releases,omitempty"`
}

const listingKey = "inventory.json"

func (c Cluster) configMapName() string { return "slipway-inventory-" + c.ID }

func (c Cluster) readListing(ctx context.Context) (known listing, err error) {
	stored, err := c.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, c.configMapName(), metav1.GetOptions{})
	if err != nil {
		return known, ignoreNotFound(err)
	}
	if err := json.Unmarshal([]byte(stored.Data[listingKey]), &known); err != nil {
		return known, fmt.Errorf("the ConfigMap kube-system/%s is damaged; delete it, and an update writes it anew: %w", stored.Name, err)
	}
	return known, nil
}

func (c Cluster) writeListing(ctx context.Context, known listing) error {
	configMaps := c.API.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	if len(known.Objects)+len(known.Releases) == 0 {
		return ignoreNotFound(configMaps.Delete(ctx, c.configMapName(), metav1.DeleteOptions{}))
	}
	text, err := json.Marshal(known)
	if err != nil {
		return err
	}
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: c.configMapName()}, Data: map[string]string{listingKey: string(text)}}
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, stored, metav1.CreateOptions{})
	}
	return err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Findings are what an update has to do.
type Findings struct {
	// Due says that Prepare and Finish must run.
	Due bool
	// Objects are those that the stack lets go of.
	Objects []forecast.Object
	// Retries are the releases for which Helm must run, whether or not their settings have changed.
	Retries []wire.Release
	// Exposed are the releases whose upgrade could delete an object that holds data. Prepare protects those objects.
	Exposed  []wire.Release
	Problems spec.Problems
}

type step func(context.Context) error

// survey is one look at the cluster, with the steps that follow from it.
type survey struct {
	Cluster
	Findings
	kinds *servedKinds
	// listed and owners hold what has been read, so that nothing is read twice.
	listed map[schema.GroupKind][]*unstructured.Unstructured
	owners map[types.UID]*unstructured.Unstructured
	// wanted has the objects of manifests.
	wanted map[wire.Object]bool
	// final is the listing once the update is done. Until then it also has the entries of interim, which are being deleted.
	final, interim listing
	// early steps come before the plugin installs anything, and late ones after. Guards come at both times.
	early, late, guards []step
}

func (c Cluster) newSurvey() *survey {
	return &survey{
		Cluster: c, wanted: map[wire.Object]bool{},
		listed: map[schema.GroupKind][]*unstructured.Unstructured{}, owners: map[types.UID]*unstructured.Unstructured{},
	}
}

func (c Cluster) survey(ctx context.Context, contents wire.Contents) (*survey, error) {
	s := c.newSurvey()
	known, err := c.readListing(ctx)
	if err == nil {
		err = s.surveyObjects(ctx, contents, known.Objects)
	}
	if err == nil {
		err = s.surveyReleases(ctx, contents, known.Releases)
	}
	return s, err
}

// Survey changes nothing.
func (c Cluster) Survey(ctx context.Context, contents wire.Contents) (Findings, error) {
	s, err := c.survey(ctx, contents)
	return s.Findings, err
}

// Prepare comes before anything is installed. It notes what is there already, and readies Helm's records for the plugin.
func (c Cluster) Prepare(ctx context.Context, contents wire.Contents) error {
	s, err := c.survey(ctx, contents)
	if err != nil {
		return err
	}
	if err := s.Problems.Err(); err != nil {
		return err
	}
	all := listing{Objects: append(s.final.Objects, s.interim.Objects...), Releases: append(s.final.Releases, s.interim.Releases...)}
	if err := c.writeListing(ctx, all); err != nil {
		return err
	}
	return run(ctx, s.guards, s.early)
}

// Finish comes after all is installed. It deletes the objects that are no longer wanted.
func (c Cluster) Finish(ctx context.Context, contents wire.Contents) error {
	s := c.newSurvey()
	known, err := c.readListing(ctx)
	if err != nil {
		return err
	}
	if err := s.surveyObjects(ctx, contents, known.Objects); err != nil {
		return err
	}
	for _, wanted := range contents.Releases {
		if err := s.guardRelease(ctx, wanted.Release); err != nil {
			return err
		}
	}
	if err := run(ctx, s.guards, s.late); err != nil {
		return err
	}
	return c.writeListing(ctx, listing{Objects: s.final.Objects, Releases: known.Releases})
}

// Withdraw takes all of a stack's out of a cluster that outlives it, and returns what became of each object. The pod network
// stays while there are nodes, which are then someone else's.
func (c Cluster) Withdraw(ctx context.Context) ([]forecast.Object, error) {
	s := c.newSurvey()
	known, err := c.readListing(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.surveyObjects(ctx, wire.Contents{}, known.Objects); err != nil {
		return nil, err
	}
	for _, entry := range known.Releases {
		if entry.PodNetwork {
			nodes, err := c.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
			if err != nil {
				return nil, err
			}
			if len(nodes.Items) > 0 {
				s.note("Helm release "+entry.String(), "other nodes may depend on this pod network")
				continue
			}
		}
		if err := s.surveyOrphan(ctx, entry); err != nil {
			return nil, err
		}
	}
	// A manifest's objects may need a chart's controller to go.
	if err := run(ctx, s.late, s.early); err != nil {
		return nil, err
	}
	return s.Objects, c.writeListing(ctx, listing{})
}

func (s *survey) note(name, stays string) {
	s.Due, s.Objects = true, append(s.Objects, forecast.Object{Name: name, Stays: stays})
}

func run(ctx context.Context, lists ...[]step) error {
	for _, list := range lists {
		for _, step := range list {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
