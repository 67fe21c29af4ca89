package automation

import (
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/config/stackfile"
)

// HasOwnProgram tells whether Pulumi would run another program than Slipway's in the project.
func (p Project) HasOwnProgram() bool { return p.home != "" && stackfile.HasOwnProgram(p.home, p.own) }

// ownProgram says how Pulumi runs the operations of a project that has its own program. Everything else runs in the
// command's own directory, so that the stack which the user has selected stays selected.
type ownProgram struct {
	dir       string
	args, env []string
}

// ownProgram takes the directory with the link to this executable. Pulumi looks on PATH only for a provider that the
// project does not name.
func (p Project) ownProgram(stack, links string) *ownProgram {
	if !p.HasOwnProgram() {
		return nil
	}
	own := &ownProgram{dir: p.home, env: []string{"PATH=" + links + string(os.PathListSeparator) + os.Getenv("PATH")}}
	if p.StackDir != filepath.Join(p.home, p.own.StackConfigDir) {
		own.args = []string{"--config-file", p.File(stack)}
	}
	if backend := p.own.Backend; backend != nil && backend.URL != "" && os.Getenv(backendVariable) == "" {
		own.env = append(own.env, backendVariable+"="+anchored(backend.URL))
	}
	return own
}
