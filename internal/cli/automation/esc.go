package automation

import (
	"context"
	"strings"

	"github.com/slipway/slipway/internal/config/escenv"
)

// openImport prints an environment of the stack's organization.
func (c *command) openImport(ctx context.Context, dir, stack, name string) (string, error) {
	organization, _, qualified := strings.Cut(stack, "/")
	if !qualified {
		organization = ""
	}
	text, _, _, err := c.Run(ctx, dir, nil, nil, nil, nil, escenv.Arguments(organization, name)...)
	return text, plain(err)
}
