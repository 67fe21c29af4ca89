// Package connection decides with which account Slipway reaches vCenter and AWS. A program's argument comes before the
// stack's key, and that before the environment's variable.
package connection

import (
	"cmp"
	"os"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

// Keys returns the value of a stack's key, such as vsphere:user, or "" if it is not set.
type Keys func(key string) string

// KeysIn reads a stack's decrypted configuration.
func KeysIn(config map[string]string) Keys {
	return func(key string) string { return config[key] }
}

// Arguments are what a program states of vCenter.
type Arguments struct {
	Server, User string
	// HasPassword stands for the password, which may be an output that is not known yet.
	HasPassword bool
	Insecure    *bool
}

// ForProgram returns the settings that a program gives its providers. A user and a password from the environment are left
// out, so that they never reach state. Each provider reads those for itself.
func ForProgram(args Arguments, keys Keys) (settings spec.VCenter, problems spec.Problems) {
	if typed := cmp.Or(args.Server, Server(keys)); typed == "" {
		problems = append(problems, unset(spec.ServerField, spec.ServerVariable))
	} else if server, err := spec.ParseServer(typed); err != nil {
		problems.AddError(spec.ServerField, err)
	} else {
		settings.Server = server
	}

	settings.User = cmp.Or(args.User, keys(spec.UserField))
	if !args.HasPassword {
		settings.Password = keys(spec.PasswordField)
	}
	complete := WithEnvironment(settings)
	if complete.User == "" {
		problems = append(problems, unset(spec.UserField, spec.UserVariable))
	}
	if complete.Password == "" && !args.HasPassword {
		problems = append(problems, unset(spec.PasswordField, spec.PasswordVariable))
	}

	if args.Insecure != nil {
		settings.Insecure = *args.Insecure
		return settings, problems
	}
	insecure, err := strconv.ParseBool(cmp.Or(keys(spec.InsecureField), os.Getenv(spec.InsecureVariable), "false"))
	if err != nil {
		problems.Add(spec.InsecureField, "is not true or false", "correct it, or "+spec.InsecureVariable)
	}
	settings.Insecure = insecure
	return settings, problems
}

// WithEnvironment adds the user and the password that a program has left out.
func WithEnvironment(settings spec.VCenter) spec.VCenter {
	settings.User = cmp.Or(settings.User, os.Getenv(spec.UserVariable))
	settings.Password = cmp.Or(settings.Password, os.Getenv(spec.PasswordVariable))
	return settings
}

// ForCommand returns the settings with which an update of the stack would sign in.
func ForCommand(keys Keys, trust spec.Trust) (spec.VCenter, spec.Problems) {
	settings, problems := ForProgram(Arguments{}, keys)
	settings.Trust = trust
	return WithEnvironment(settings), problems
}

// ForState is for a refresh or a destroy, which runs no program. The environment wins, since state may hold a password that
// has since been changed. Another server's password is never used.
func ForState(stored spec.VCenter) spec.VCenter {
	server, err := spec.ParseServer(cmp.Or(os.Getenv(spec.ServerVariable), stored.Server))
	if err != nil || server != stored.Server {
		return stored
	}
	if password := os.Getenv(spec.PasswordVariable); password != "" {
		stored.User, stored.Password = cmp.Or(os.Getenv(spec.UserVariable), stored.User), password
	}
	return WithEnvironment(stored)
}

// ForStoredCluster is for a command that looks at the vCenter in state. It signs in as an update would, or else as the last
// one did, whose program may have had an account of its own. Another server's password is never used.
func ForStoredCluster(keys Keys, stored spec.VCenter) spec.VCenter {
	// What is missing may be in state.
	current, _ := ForCommand(keys, stored.Trust)
	if current.Server == "" || current.Server == stored.Server {
		stored.User, stored.Password = cmp.Or(current.User, stored.User), cmp.Or(current.Password, stored.Password)
	}
	return stored
}

// Server returns vCenter's address as it was typed.
func Server(keys Keys) string { return cmp.Or(keys(spec.ServerField), os.Getenv(spec.ServerVariable)) }

// Passwords returns the stack's and the environment's, whichever is used. Either may be empty.
func Passwords(keys Keys) []string {
	return []string{keys(spec.PasswordField), os.Getenv(spec.PasswordVariable)}
}

// EnvironmentAllowsUnverified is what the vSphere plugin goes by if its settings do not say.
func EnvironmentAllowsUnverified() bool {
	allowed, err := strconv.ParseBool(os.Getenv(spec.InsecureVariable))
	return err == nil && allowed
}

func unset(field, variable string) spec.Problem {
	command := "pulumi config set "
	if field == spec.PasswordField {
		command += "--secret "
	}
	return spec.Problem{Field: field, Message: "is not set", Remedy: "run `" + command + field + "`, or set " + variable}
}
