// Package cmdline reads the command line of the Pulumi engine that has started this program. Pulumi tells a program
// nothing of --config-file.
package cmdline

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mitchellh/go-ps"
)

const (
	configFileFlag = "--config-file"
	// ConfigFileVariable stands for the flag where that is not given. The program inherits it from the engine.
	ConfigFileVariable = "PULUMI_OPTION_CONFIG_FILE"

	// languageHost starts the name of the engine's child, and is all that Linux keeps of it.
	languageHost = "pulumi-language"
	maxAncestors = 16
)

// Command is how a process was started.
type Command struct {
	Args []string
	// Dir is its working directory. It is empty on a system that does not tell.
	Dir string
}

// Engine returns the command of the process that started the nearest language host above this one.
func Engine() (Command, error) {
	pid, passedHost := os.Getppid(), false
	for range maxAncestors {
		process, err := ps.FindProcess(pid)
		if err != nil {
			return Command{}, fmt.Errorf("reading the process %d: %w", pid, err)
		}
		if process == nil {
			break
		}
		isHost := strings.HasPrefix(process.Executable(), languageHost)
		if passedHost && !isHost {
			return commandOf(pid)
		}
		pid, passedHost = process.PPid(), isHost
	}
	return Command{}, errors.New("no language host of Pulumi's has started this process")
}

// OverridesEnvironment tells whether the engine has put another ESC environment in the place of one.
func (c Command) OverridesEnvironment() bool {
	return os.Getenv("PULUMI_OPTION_OVERRIDE_ENV") != "" || slices.ContainsFunc(c.Args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return flag == "--override-env"
	})
}

// ConfigFile is the engine's --config-file as it was typed, or empty.
func (c Command) ConfigFile() string {
	path := os.Getenv(ConfigFileVariable)
	for i, arg := range c.Args {
		if value, joined := strings.CutPrefix(arg, configFileFlag+"="); joined {
			path = value
		} else if arg == configFileFlag && i+1 < len(c.Args) {
			path = c.Args[i+1]
		}
	}
	return path
}
