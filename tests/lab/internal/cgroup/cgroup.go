//go:build linux

// Package cgroup gives the lab and each guest a control group in every hierarchy of the host, v1 or v2.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Root is where hierarchies are mounted.
const Root = "/sys/fs/cgroup"

// Member is a group's place in one hierarchy.
type Member struct {
	Mount       string // the hierarchy's mount point
	Controllers string // as mount takes them; empty for v2
	Dir         string
}

// Group is one control group in every hierarchy.
type Group []Member

// Plan chooses the directories of a new group without making them.
func Plan(name string) (Group, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return nil, err
	}
	group := plan(string(membership), string(mounts), name)
	if len(group) == 0 {
		return nil, fmt.Errorf("no control groups are mounted under %s", Root)
	}
	return group, nil
}

// plan stays below the caller's own group in v1, so its limits hold. In v2 a group that has processes cannot
// hand controllers down, so the lab's goes at the top.
func plan(membership, mounts, name string) Group {
	var group Group
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		controllers, parent := fields[1], fields[2]
		if controllers == "" {
			parent = "/"
		}
		if mount := mountOf(mounts, controllers); mount != "" {
			group = append(group, Member{mount, controllers, filepath.Join(mount, parent, name)})
		}
	}
	return group
}

func mountOf(mounts, controllers string) string {
	first, _, _ := strings.Cut(controllers, ",")
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !strings.HasPrefix(fields[1], Root) {
			continue
		}
		if fields[2] == "cgroup2" && controllers == "" ||
			fields[2] == "cgroup" && slices.Contains(strings.Split(fields[3], ","), first) {
			return fields[1]
		}
	}
	return ""
}

// Child plans a group below g.
func (g Group) Child(name string) Group {
	child := slices.Clone(g)
	for i := range child {
		child[i].Dir = filepath.Join(child[i].Dir, name)
	}
	return child
}

// Create makes the group, with every controller that its parent has.
func (g Group) Create() error {
	for _, m := range g {
		if err := os.Mkdir(m.Dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := m.inherit(); err != nil {
			return fmt.Errorf("set up %s: %w", m.Dir, err)
		}
	}
	return nil
}

func (m Member) inherit() error {
	parent := filepath.Dir(m.Dir)
	switch {
	case m.has("cpuset"): // a new cpuset is empty, and takes no process
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(parent, name))
			if err != nil {
				return err
			}
			if err := write(m.Dir, name, string(value)); err != nil {
				return err
			}
		}
	case m.Mount == Root: // a host with v2 alone
		available, err := os.ReadFile(filepath.Join(parent, "cgroup.controllers"))
		if err != nil {
			return err
		}
		for controller := range strings.FieldsSeq(string(available)) {
			if err := write(parent, "cgroup.subtree_control", "+"+controller); err != nil {
				return err
			}
		}
	}
	return nil
}

// Weigh lets the group compete for CPU like n processes. By default a whole cluster would count as one, and
// starve beside a compiler.
func (g Group) Weigh(n int) error {
	for _, m := range g {
		switch {
		case m.has("cpu"):
			return write(m.Dir, "cpu.shares", strconv.Itoa(1024*n))
		case m.Mount == Root:
			return write(m.Dir, "cpu.weight", strconv.Itoa(100*n))
		}
	}
	return nil
}

// Add moves a process into the group.
func (g Group) Add(pid int) error {
	for _, m := range g {
		if err := write(m.Dir, "cgroup.procs", strconv.Itoa(pid)); err != nil {
			return err
		}
	}
	return nil
}

// Thaw wakes whatever a container runtime left frozen: in v1 a frozen process cannot even be killed.
func (g Group) Thaw() {
	for _, m := range g {
		if m.has("freezer") {
			for _, dir := range tree(m.Dir) {
				_ = write(dir, "freezer.state", "THAWED") // the group may have just gone
			}
		}
	}
}

// Remove deletes the group and all below it. Processes that are still dying get a moment to leave.
func (g Group) Remove() error {
	deadline := time.Now().Add(30 * time.Second)
	for {
		var busy error
		for _, m := range g {
			for _, dir := range slices.Backward(tree(m.Dir)) {
				if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
					busy = err
				}
			}
		}
		if busy == nil || time.Now().After(deadline) {
			return busy
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// tree lists a group and those below it, parents first.
func tree(root string) []string {
	var dirs []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}

func (m Member) has(controller string) bool {
	return slices.Contains(strings.Split(m.Controllers, ","), controller)
}

func write(dir, name, value string) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(value), 0)
}
