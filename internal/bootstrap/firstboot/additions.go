package firstboot

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/slipway/slipway/internal/config/spec"
)

// maxValue is what one guestinfo key carries.
const maxValue = 62 << 10

// Additions are a program's own part of a machine's first boot. Whoever can read the VM in vCenter can read them.
type Additions struct {
	Files []File
	// Commands are programs with their arguments. They run as root, in order, before the machine asks to join.
	Commands [][]string
}

// File is written as root's before any command runs.
type File struct {
	Path    string
	Content []byte
	// Mode defaults to 0644.
	Mode fs.FileMode
}

func (f File) permissions() uint32 { return uint32(cmp.Or(f.Mode.Perm(), 0o644)) }

// isOwn tells the paths that would break the agent.
func isOwn(name string) bool {
	return name == "/" || name == unitFile || strings.HasPrefix(name+"/", "/etc/slipway/")
}

// Check finds what would fail only once a VM boots. It needs no name and no address, so it can precede the plan.
func (m Machine) Check() error {
	var problems []error
	for i, file := range m.Files {
		if !path.IsAbs(file.Path) || path.Clean(file.Path) != file.Path || isOwn(file.Path) {
			problems = append(problems,
				fmt.Errorf("the path of Files[%d], %q, must be absolute, clean, and neither in /etc/slipway nor the agent's unit",
					i, file.Path))
		}
	}
	for i, command := range m.Commands {
		if len(command) == 0 || command[0] == "" {
			problems = append(problems, fmt.Errorf("there is no program in Commands[%d]", i))
		} else if text := strings.Join(command, " "); strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
			problems = append(problems, fmt.Errorf("there is a NUL character, or what is not UTF-8, in Commands[%d]", i))
		}
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	m.Network = spec.Network{DHCP: true}
	_, err := m.Guestinfo()
	return err
}

// Digest goes into a machine's shape, so its spelling is a format. It is empty when nothing is added.
func (a Additions) Digest() string {
	if len(a.Files)+len(a.Commands) == 0 {
		return ""
	}
	var text []byte
	for _, file := range a.Files {
		text = fmt.Appendf(text, "%x %x %o\n", file.Path, file.Content, file.permissions())
	}
	sum := sha256.Sum256(fmt.Appendf(text, "%x", a.Commands))
	return fmt.Sprintf("%x", sum[:8])
}
