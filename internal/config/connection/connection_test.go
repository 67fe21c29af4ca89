package connection_test

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// account is a server, a user, a password and whether to skip verification, as keys or variables have them.
type account [4]string

func (a account) keys() connection.Keys {
	return connection.KeysIn(map[string]string{
		spec.ServerField: a[0], spec.UserField: a[1], spec.PasswordField: a[2], spec.InsecureField: a[3],
	})
}

func (a account) export(t *testing.T) {
	for i, variable := range []string{spec.ServerVariable, spec.UserVariable, spec.PasswordVariable, spec.InsecureVariable} {
		t.Setenv(variable, a[i])
	}
}

func fieldsOf(problems spec.Problems) (fields []string) {
	for _, problem := range problems {
		fields = append(fields, problem.Field)
	}
	return fields
}

type resolver func(connection.Keys) (spec.VCenter, spec.Problems)

func program(args connection.Arguments) resolver {
	return func(keys connection.Keys) (spec.VCenter, spec.Problems) { return connection.ForProgram(args, keys) }
}

func command(keys connection.Keys) (spec.VCenter, spec.Problems) {
	return connection.ForCommand(keys, spec.Trust{})
}

func destroy(stored spec.VCenter) resolver {
	return func(connection.Keys) (spec.VCenter, spec.Problems) { return connection.ForState(stored), nil }
}

func status(stored spec.VCenter) resolver {
	return func(keys connection.Keys) (spec.VCenter, spec.Problems) {
		return connection.ForStoredCluster(keys, stored), nil
	}
}

func TestWhoseAccountReachesVCenter(t *testing.T) {
	as := func(server, user, password string) spec.VCenter {
		return spec.VCenter{Server: server, User: user, Password: password}
	}
	stack, shell := account{"https://Stack/sdk", "stack", "stack's"}, account{"shell", "shell", "shell's"}
	sameShell := account{"https://vc/ui", "shell", "shell's"}
	stored, bare, plain := as("vc", "stored", "stored's"), as("vc", "", ""), program(connection.Arguments{})
	for name, c := range map[string]struct {
		resolve      resolver
		stack, shell account
		want         spec.VCenter
		problems     []string
	}{
		"a program's arguments come first": {
			resolve: program(connection.Arguments{Server: "argument", User: "argument", HasPassword: true, Insecure: new(false)}),
			stack:   account{"stack", "stack", "stack's", "true"}, shell: shell, want: as("argument", "argument", ""),
		},
		"then the stack's keys":                     {resolve: plain, stack: stack, shell: shell, want: as("stack", "stack", "stack's")},
		"a program passes on no variable's account": {resolve: plain, shell: shell, want: as("shell", "", "")},
		"all that is missing is named":              {resolve: plain, problems: []string{spec.ServerField, spec.UserField, spec.PasswordField}},
		"all that is unreadable is named": {
			resolve: plain, stack: account{"ftp://vc", "stack", "stack's", "yes"},
			want: as("", "stack", "stack's"), problems: []string{spec.ServerField, spec.InsecureField},
		},
		"the variable skips verification": {
			resolve: plain, shell: account{"vc", "shell", "shell's", "true"}, want: spec.VCenter{Server: "vc", Insecure: true},
		},
		"the key overrules it": {resolve: plain, stack: account{3: "false"}, shell: account{"vc", "shell", "shell's", "true"}, want: bare},

		"a command prefers the stack":    {resolve: command, stack: stack, shell: shell, want: as("stack", "stack", "stack's")},
		"a command fills each gap alone": {resolve: command, stack: account{1: "stack"}, shell: shell, want: as("shell", "stack", "shell's")},

		"a destroy goes by state":                {resolve: destroy(stored), stack: stack, want: stored},
		"a destroy prefers the shell's password": {resolve: destroy(stored), shell: sameShell, want: as("vc", "shell", "shell's")},
		"also with no server or user there":      {resolve: destroy(stored), shell: account{2: "shell's"}, want: as("vc", "stored", "shell's")},
		"but not a user without a password":      {resolve: destroy(stored), shell: account{1: "shell"}, want: stored},
		"unless state has no user":               {resolve: destroy(as("vc", "", "p")), shell: account{1: "shell"}, want: as("vc", "shell", "p")},
		"a destroy ignores another server's":     {resolve: destroy(bare), shell: shell, want: bare},
		"and an unreadable server's":             {resolve: destroy(bare), shell: account{"ftp://vc", "shell", "shell's"}, want: bare},

		"status signs in as an update would": {
			resolve: status(stored), stack: account{"vc", "stack", "", "true"}, shell: sameShell, want: as("vc", "stack", "shell's"),
		},
		"or else as the last one did":     {resolve: status(stored), want: stored},
		"status ignores another server's": {resolve: status(stored), stack: stack, want: stored},
	} {
		t.Run(name, func(t *testing.T) {
			c.shell.export(t)
			got, problems := c.resolve(c.stack.keys())
			if got != c.want || !slices.Equal(fieldsOf(problems), c.problems) {
				t.Errorf("got %v with %q and %v, want %v with %q and %v", got, got.Password, problems, c.want, c.want.Password, c.problems)
			}
		})
	}
}

func TestWhichRegionIsUsed(t *testing.T) {
	sources := []string{"argument", "stack", "variable", "default variable"}
	for i, want := range append(slices.Clone(sources), "") {
		given := append(make([]string, i), sources[i:]...)
		t.Setenv("AWS_REGION", given[2])
		t.Setenv("AWS_DEFAULT_REGION", given[3])
		got, problems := connection.AWSRegion(given[0], connection.KeysIn(map[string]string{connection.RegionKey: given[1]}))
		if got != want || (len(problems) > 0) != (want == "") {
			t.Errorf("of %q got %q and %v", given, got, problems)
		}
	}
}

func TestWhoseAccountReachesAWS(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "never stored")
	keys := map[string]string{
		connection.AccessKeyKey: "key", connection.SecretKeyKey: "secret", connection.AssumeRoleKey: `{"roleArn": "arn", "externalId": "id"}`,
	}
	for name, c := range map[string]struct {
		argument, want balancer.AWS
		stack          map[string]string
		problems       []string
	}{
		"the usual chain":              {},
		"the stack's":                  {stack: keys, want: balancer.AWS{AccessKey: "key", SecretKey: "secret", RoleARN: "arn", ExternalID: "id"}},
		"a program's, and none beside": {argument: balancer.AWS{Profile: "own"}, stack: keys, want: balancer.AWS{Profile: "own"}},
		"mistakes": {
			stack: map[string]string{connection.AccessKeyKey: "key", connection.AssumeRoleKey: "arn"},
			want:  balancer.AWS{AccessKey: "key"}, problems: []string{connection.AssumeRoleKey, connection.SecretKeyKey},
		},
	} {
		if got, problems := connection.AWSCredentials(c.argument, connection.KeysIn(c.stack)); got != c.want || !slices.Equal(fieldsOf(problems), c.problems) {
			t.Errorf("%s: got %+v and %v", name, got, problems)
		}
	}
}
