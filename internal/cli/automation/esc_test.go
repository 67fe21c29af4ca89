package automation

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/escenv"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestESCsVariablesAreLentToThisProcess(t *testing.T) {
	const password = "pa$$${word}\n é"
	variables := func(values map[string]esc.Value) map[string]esc.Value {
		return map[string]esc.Value{"environmentVariables": esc.NewValue(values)}
	}
	cloud := map[string]map[string]esc.Value{
		"site/base":  variables(map[string]esc.Value{"T_SERVER": esc.NewValue("old"), "T_PASSWORD": esc.NewSecret(password)}),
		"site/prod":  variables(map[string]esc.Value{"T_SERVER": esc.NewValue("new"), "T_UNVERIFIED": esc.NewValue(true)}),
		"site/aside": variables(map[string]esc.Value{"T_SERVER": esc.NewValue("aside")}),
	}
	open := func(stated string) (*esc.Environment, error) {
		file, err := workspace.LoadProjectStackBytes(nil, &workspace.Project{Name: ProjectName}, []byte(stated), "", encoding.YAML)
		must.Succeed(t, err)
		return escenv.Open(t.Context(), file.Environment, func(name string) (string, error) {
			if cloud[name] == nil {
				return "", errors.New("not found")
			}
			text, err := json.Marshal(esc.NewValue(cloud[name]))
			return string(text), err
		})
	}
	_, err := open("environment: [site/base, site/typo]")
	must.Fail(t, err, "the ESC environment site/typo: not found")

	opened, err := open(`
environment:
  imports: [site/base, site/prod, {site/aside: {merge: false}}]
  values:
    login: {fn::open::aws-login: {}}
    environmentVariables: {T_USER: "me@${environmentVariables.T_SERVER}", T_KEY: "${login.key}"}
    files: {T_FILE: roots}`)
	must.Succeed(t, err)
	t.Setenv("T_SERVER", "shell")
	var file string
	must.Succeed(t, withVariables(opened, func() error {
		for name, want := range map[string]string{"T_SERVER": "new", "T_PASSWORD": password, "T_UNVERIFIED": "true", "T_USER": "me@new", "T_KEY": ""} {
			if got := os.Getenv(name); got != want {
				t.Errorf("%s: got %q", name, got)
			}
		}
		file = os.Getenv("T_FILE")
		content, err := os.ReadFile(file)
		if string(content) != "roots" {
			t.Errorf("the file has %q", content)
		}
		return err
	}))
	_, err = os.Stat(file)
	if _, stays := os.LookupEnv("T_PASSWORD"); stays || os.Getenv("T_SERVER") != "shell" || err == nil {
		t.Error("something stays")
	}
	if !opened.GetEnvironmentVariables()["T_PASSWORD"].Secret {
		t.Error("the password is no secret any more")
	}
}
