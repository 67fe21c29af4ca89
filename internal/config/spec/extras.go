package spec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// Text is taken byte for byte, and is kept as a Pulumi secret.
type Text string

// Extras are what the user adds to a node. They travel with its keys, so they may hold secrets.
type Extras struct {
	Files []File `json:"files,omitempty"`
	// PreKubeadmCommands and PostKubeadmCommands are scripts for sh, run as root. One that fails, fails the join.
	PreKubeadmCommands  []Text  `json:"preKubeadmCommands,omitempty"`
	PostKubeadmCommands []Text  `json:"postKubeadmCommands,omitempty"`
	Kubelet             Program `json:"kubelet,omitzero"`
}

// File is written as root's before any command runs.
type File struct {
	// Path is absolute.
	Path string `json:"path"`
	// Content is UTF-8 text, and may be a secret.
	Content Text `json:"content,omitempty"`
	// Mode is octal, such as "0644". It defaults to "0600".
	Mode string `json:"mode,omitempty"`
}

// Permissions are those of a file that has passed validation.
func (f File) Permissions() int64 {
	mode, _ := strconv.ParseInt(cmp.Or(f.Mode, "0600"), 8, 64)
	return mode
}

// Program holds flags by name, without their dashes.
type Program struct {
	// Args are flags by name, without their dashes.
	Args map[string]Text `json:"args,omitempty"`
}

// Component is one of the control plane's static pods.
type Component struct {
	Program
	Mounts []Mount `json:"mounts,omitempty"`
}

// Mount shows a directory or a file of the node to a component, at the same path.
type Mount struct {
	// Path is absolute.
	Path string `json:"path"`
	// Writable lets the component write there.
	Writable bool `json:"writable,omitempty"`
}

// over puts a pool's extras after the cluster's. Its file or flag of the same name wins.
func (e Extras) over(base Extras) Extras {
	inherited := slices.DeleteFunc(slices.Clone(base.Files), func(file File) bool {
		return slices.ContainsFunc(e.Files, func(own File) bool { return own.Path == file.Path })
	})
	merged := Extras{
		Files:               slices.Concat(inherited, e.Files),
		PreKubeadmCommands:  slices.Concat(base.PreKubeadmCommands, e.PreKubeadmCommands),
		PostKubeadmCommands: slices.Concat(base.PostKubeadmCommands, e.PostKubeadmCommands),
		Kubelet:             e.Kubelet,
	}
	if len(base.Kubelet.Args) > 0 {
		merged.Kubelet.Args = maps.Clone(base.Kubelet.Args)
		maps.Copy(merged.Kubelet.Args, e.Kubelet.Args)
	}
	return merged
}

// DefaultIssuer is kubeadm's. Its tokens are always accepted.
const DefaultIssuer = "https://kubernetes.default.svc.cluster.local"

// ServiceAccounts governs the issuer in service account tokens.
type ServiceAccounts struct {
	// Issuer is an https URL that serves the discovery documents. The block iam sets it.
	Issuer string `json:"issuer,omitempty"`
	// AlsoAccept lists further issuers. Every API server must accept one before any signs with it.
	AlsoAccept []string `json:"alsoAccept,omitempty"`
}

// Issuers lists the one that signs, and then the others that are accepted.
func (s ServiceAccounts) Issuers() []string {
	signing := cmp.Or(s.Issuer, DefaultIssuer)
	others := slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(s.AlsoAccept), DefaultIssuer))))
	return append([]string{signing}, slices.DeleteFunc(others, func(issuer string) bool { return issuer == signing })...)
}
