package payload

import (
	_ "embed"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
)

//go:embed maintenance.sh
var maintenanceScript []byte

func maintenanceFiles(agent *maintenance.Agent) (files []file, err error) {
	if agent == nil {
		return nil, nil
	}
	own, err := agent.Files()
	for _, f := range own {
		files = append(files, file{f.Path, f.Mode, f.Content})
	}
	return files, err
}
