package inventory

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// ownManager is the name under which Slipway writes.
const ownManager = "slipway"

// revision is the Secret in which Helm records one.
type revision struct{ *corev1.Secret }

func (r revision) status() string { return r.Labels["status"] }

func (r revision) number() int {
	number, _ := strconv.Atoi(r.Labels["version"])
	return number
}

func isPulumis(writer metav1.ManagedFieldsEntry) bool {
	return isPlugin(writer) || writer.Manager == ownManager
}

// wasPulumis tells whether an update has ever written it, and not only the helm command.
func (r revision) wasPulumis() bool { return slices.ContainsFunc(r.ManagedFields, isPulumis) }

// isPulumis tells whether an update was the last to write it. The stack's lock then says that nobody is at work on it.
func (r revision) isPulumis() bool {
	return slices.ContainsFunc(r.ManagedFields, func(writer metav1.ManagedFieldsEntry) bool {
		return isPulumis(writer) && writer.FieldsV1 != nil && bytes.Contains(writer.FieldsV1.Raw, []byte(`"f:release"`))
	})
}

func (r revision) isPlaceholder() bool { return r.Labels[helm.PlaceholderLabel] != "" }

func (r revision) objects() ([]unstructured.Unstructured, error) {
	record, err := helm.Unpack(r.Data["release"])
	if err != nil {
		return nil, r.unreadable(err)
	}
	manifest, err := record.Manifest()
	if err != nil {
		return nil, r.unreadable(err)
	}
	objects, err := helm.Objects(manifest)
	if err != nil {
		return nil, r.unreadable(err)
	}
	return objects, nil
}

func (r revision) unreadable(err error) error {
	return fmt.Errorf("reading Helm's record in the Secret %s/%s: %w", r.Namespace, r.Name, err)
}

// current leaves out the revisions that were replaced, which may be many and large.
const current = ",status!=" + helm.Superseded

// revisions returns a release's, oldest first.
func (s *survey) revisions(ctx context.Context, release wire.Release, filter string) (revisions []revision, err error) {
	secrets, err := s.API.CoreV1().Secrets(release.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: "owner=helm,name=" + release.Name + filter,
	})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", release, err)
	}
	for i := range secrets.Items {
		revisions = append(revisions, revision{&secrets.Items[i]})
	}
	slices.SortFunc(revisions, func(a, b revision) int { return a.number() - b.number() })
	return revisions, nil
}

// rewrite changes a record, unless somebody else has since it was read.
func (s *survey) rewrite(r revision, edit func(helm.Record) error) step {
	return func(ctx context.Context) error {
		record, err := helm.Unpack(r.Data["release"])
		if err == nil {
			err = edit(record)
		}
		if err == nil {
			r.Data["release"], err = record.Pack()
		}
		if err != nil {
			return r.unreadable(err)
		}
		_, err = s.API.CoreV1().Secrets(r.Namespace).Update(ctx, r.Secret, metav1.UpdateOptions{})
		return err
	}
}

func (s *survey) setObjects(r revision, objects []unstructured.Unstructured) step {
	return s.rewrite(r, func(record helm.Record) error { return record.SetObjects(objects) })
}

// fail ends a revision's operation. From there Helm upgrades, or installs over it, and keeps the objects that exist.
func (s *survey) fail(r revision) step {
	return s.rewrite(r, func(record helm.Record) error {
		r.Labels["status"] = helm.Failed
		return record.SetStatus(helm.Failed, "Interrupted")
	})
}

// writePlaceholder writes a record for a release that is in state and has none.
func (s *survey) writePlaceholder(stored wire.StoredRelease, status string) step {
	return func(ctx context.Context) error {
		number := max(stored.Revision, 1)
		record, err := helm.Placeholder(stored.Namespace, stored.Name, number)
		if err != nil {
			return err
		}
		if err := record.SetStatus(status, "Stands in for a record that was missing"); err != nil {
			return err
		}
		packed, err := record.Pack()
		if err != nil {
			return err
		}
		// The record lives in the release's namespace, which may be gone too.
		_, err = s.API.CoreV1().Namespaces().Get(ctx, stored.Namespace, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = s.API.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: stored.Namespace}},
				metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		_, err = s.API.CoreV1().Secrets(stored.Namespace).Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", stored.Name, number),
				Labels: map[string]string{
					"owner": "helm", "name": stored.Name, "status": status, "version": strconv.Itoa(number), helm.PlaceholderLabel: "true",
				},
			},
			Type: "helm.sh/release.v1",
			Data: map[string][]byte{"release": packed},
		}, metav1.CreateOptions{})
		return err
	}
}
