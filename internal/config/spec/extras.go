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
	// Files are written as root's before any command runs. A pool's file wins over the cluster's of the same path.
	Files []File `json:"files,omitempty"`
	// PreKubeadmCommands and PostKubeadmCommands are scripts for sh, run as root, a pool's after the cluster's. One that
	// fails, fails the join.
	PreKubeadmCommands  []Text `json:"preKubeadmCommands,omitempty" change:"rolls"`
	PostKubeadmCommands []Text `json:"postKubeadmCommands,omitempty" change:"rolls"`
	// Kubelet has the kubelet's flags. A pool's wins over the cluster's of the same name. A value has no space, quote or
	// backslash, which would not reach the kubelet whole.
	Kubelet Program `json:"kubelet,omitzero"`
}

// File is written as root's before any command runs.
type File struct {
	// Path is absolute, has no .. in it, and comes once in a list.
	Path string `json:"path" change:"rolls"`
	// Content is UTF-8 text, taken byte for byte.
	Content Text `json:"content,omitempty" change:"rolls"`
	// Mode is octal and in quotes, such as "0644". It defaults to "0600".
	Mode string `json:"mode,omitempty" change:"rolls"`
}

// Permissions are those of a file that has passed validation.
func (f File) Permissions() int64 {
	mode, _ := strconv.ParseInt(cmp.Or(f.Mode, "0600"), 8, 64)
	return mode
}

// Program holds flags by name, without their dashes.
type Program struct {
	// Args are flags by name, without their dashes. A value is one line, or a list.
	Args map[string]Text `json:"args,omitempty" change:"rolls"`
}

// Component is one of the control plane's static pods.
type Component struct {
	Program
	Mounts []Mount `json:"mounts,omitempty"`
}

// Mount shows a directory or a file of the node to a component, at the same path.
type Mount struct {
	// Path is absolute.
	Path string `json:"path" change:"rolls"`
	// Writable lets the component write there.
	Writable bool `json:"writable,omitempty" change:"rolls"`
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
