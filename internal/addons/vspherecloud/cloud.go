// Package vspherecloud renders the vSphere cloud controller and CSI driver: their configuration and their Kubernetes objects.
package vspherecloud

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Setup is all that the objects are made from. Which objects there are depends on Cluster alone.
type Setup struct {
	Cluster spec.Cluster
	// Server is vCenter's host, with or without a port. Insecure counts only if the cluster has no trust of its own.
	Server   string
	Insecure bool

	ClusterID string
	// Key hides what a pod's revision is a digest of.
	Key []byte
	// OldestAPIServer is set while an upgrade stays unfinished. The controller may be no newer than that.
	OldestAPIServer spec.Version
	// API is the host and port of a control plane that something else runs.
	API string
	// Kubeconfig leads a controller in a management cluster to this one.
	Kubeconfig string
}

const (
	configDir = "/etc/cloud"
	caKey     = "vcenter-ca.pem"
)

// vCenter is how a program reaches vCenter and recognises it.
type vCenter struct {
	host               string
	port               int
	insecure           bool
	caFile, thumbprint string
}

func (s Setup) vCenter() vCenter {
	v, trust := vCenter{host: spec.HostOf(s.Server), port: 443}, s.Cluster.VCenter
	if _, port, err := net.SplitHostPort(s.Server); err == nil {
		// spec.ParseServer has checked it.
		v.port, _ = strconv.Atoi(port)
	}
	switch {
	case trust.CA != "":
		v.caFile = configDir + "/" + caKey
	case trust.Thumbprint != "":
		// Both programs compare it as text, in this spelling.
		v.thumbprint = strings.ReplaceAll(fmt.Sprintf("% X", trust.Digest()), " ", ":")
	default:
		v.insecure = s.Insecure
	}
	return v
}

// files are what a Secret holds, by key.
type files map[string][]byte

// configFiles are those in configDir.
func (s Setup) configFiles(name string, config []byte) files {
	all := files{name: config}
	if ca := s.Cluster.VCenter.CA; ca != "" {
		all[caKey] = []byte(ca)
	}
	return all
}

func (f files) keys() []string { return slices.Sorted(maps.Keys(f)) }

// revision changes with the files. It is keyed, or whoever may read a pod could test guesses of the password.
func (s Setup) revision(f files) string {
	mac := hmac.New(sha256.New, s.Key)
	for _, key := range f.keys() {
		mac.Write(fmt.Appendf(nil, "%q %q\n", key, f[key]))
	}
	return fmt.Sprintf("%x", mac.Sum(nil)[:12])
}

// image is the user's own, or else a path in the cluster's image repository.
func (s Setup) image(own, path string) string {
	return cmp.Or(own, cmp.Or(s.Cluster.ImageRepository, spec.DefaultImageRepository)+"/"+path)
}
