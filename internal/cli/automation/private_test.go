package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != FrozenKubernetesName {
		m.Run()
	} else if err := ServeFrozenKubernetes(context.Background()); err != nil {
		panic(err)
	}
}

// installedState has a release whose chart is gone, and which depends on a node.
const installedState = `{"version": 3, "deployment": {"manifest": {"time": "2026-01-01T00:00:00Z", "magic": "", "version": ""},
	"secrets_providers": {"type": "passphrase", "state": {"salt": %q}}, "resources": [
	{"urn": "urn:pulumi:prod::shop::pulumi:pulumi:Stack::shop-prod", "type": "pulumi:pulumi:Stack"},
	{"urn": "urn:pulumi:prod::shop::test:index:Node::node", "type": "test:index:Node"},
	{"urn": "urn:pulumi:prod::shop::pulumi:providers:kubernetes::api", "type": "pulumi:providers:kubernetes", "custom": true, "id": "1"},
	{"urn": "urn:pulumi:prod::shop::kubernetes:helm.sh/v3:Release::db", "type": "kubernetes:helm.sh/v3:Release", "custom": true, "id": "db",
		"provider": "urn:pulumi:prod::shop::pulumi:providers:kubernetes::api::1", "dependencies": ["urn:pulumi:prod::shop::test:index:Node::node"],
		"outputs": {"revision": 7},
		"inputs": {"chart": "./gone", "values": {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"old\""}}}]}}`

func TestPulumiRunsOnARecordWhateverTheFilesSay(t *testing.T) {
	useEmptyBackend(t)
	must.Succeed(t, os.WriteFile("Pulumi.yaml", []byte("{name: shop, runtime: go}"), 0o600))
	must.Succeed(t, os.WriteFile("Pulumi.prod.yaml", []byte("config: {}\n"), 0o600))
	open := func(name string, create bool) *Stack {
		project, err := FindProject("")
		must.Succeed(t, err)
		s, err := Open(t.Context(), project, name, create)
		must.Succeed(t, err)
		return s
	}
	s := open("prod", true)
	file, err := s.file()
	must.Succeed(t, err)
	_, err = s.run(t.Context(), strings.NewReader(fmt.Sprintf(installedState, file.EncryptionSalt)), "stack", "import")
	must.Succeed(t, err)

	const broken = "config: [\n"
	must.Succeed(t, errors.Join(os.Remove("Pulumi.yaml"), os.WriteFile("Pulumi.prod.yaml", []byte(broken), 0o600)))
	s = open("organization/shop/prod", false)
	s.Report = func(event Event) { t.Errorf("got %+v", event) }
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	notes := func() int {
		found, err := os.ReadDir(filepath.Join(os.Getenv("PULUMI_HOME"), "workspaces"))
		must.Succeed(t, err)
		return len(found)
	}
	notesBefore := notes()

	settings := kit.Settings{Config: map[string]json.RawMessage{"vsphere:password": json.RawMessage(`{"secure": "hunter2"}`)}}
	must.Succeed(t, s.WithRecord(t.Context(), settings, func(private *Stack) error {
		private.auto.Workspace().SetProgram(func(ctx *pulumi.Context) error {
			written, err := os.ReadFile(private.Project.File(s.Name))
			if password, _ := ctx.GetConfig("vsphere:password"); password != "hunter2" || err != nil || strings.Contains(string(written), password) {
				t.Errorf("the program has the password %q, from %v and\n%s", password, err, written)
			}
			second := s.WithRecord(ctx.Context(), kit.Settings{}, func(other *Stack) error { return other.Destroy(ctx.Context()) })
			if !errors.Is(second, ErrLocked) {
				t.Errorf("a second run gets %v", second)
			}
			api := &pulumi.ProviderResourceState{}
			return errors.Join(
				ctx.RegisterResource(providerPrefix+kubernetesPackage, "api", nil, api, pulumi.Version("4.24.0")),
				ctx.RegisterResource(releaseType, "db", pulumi.Map{"chart": pulumi.String("./new")}, &pulumi.CustomResourceState{}, pulumi.Provider(api)))
		})
		return private.change(t.Context(), func(stream chan<- events.EngineEvent) error {
			_, err := private.auto.Up(t.Context(), optup.EventStreams(stream))
			return err
		})
	}))

	exported, err := s.ExportWithoutFile(t.Context())
	must.Succeed(t, err)
	var after apitype.DeploymentV3
	must.Succeed(t, json.Unmarshal(exported, &after))
	release := after.Resources[len(after.Resources)-1]
	values, _ := release.Inputs["values"].(map[string]any)
	if len(after.Resources) != 3 || release.Inputs["chart"] != "./gone" || values["plaintext"] != `"old"` || release.Outputs["revision"] != 7.0 ||
		!strings.Contains(string(after.SecretsProviders.State), file.EncryptionSalt) {
		t.Errorf("the node should be gone, and all else as it was:\n%s", exported)
	}
	left, _ := os.ReadDir(temporary)
	if own, _ := os.ReadFile("Pulumi.prod.yaml"); string(own) != broken || len(left) > 0 || notes() != notesBefore {
		t.Errorf("the stack's file is %q, %v is left, and Pulumi has %d notes more", own, left, notes()-notesBefore)
	}
}

func TestAPlanNamesTheRecordOnlyIfNothingElseChanges(t *testing.T) {
	records := []Step{{Type: "slipway:index:AppliedSettings"}, {Type: "slipway:index:UpdateEnd"}}
	if alone, beside := withoutRecords(records), withoutRecords(append(records, Step{Type: vmType})); len(alone) != 2 || len(beside) != 1 {
		t.Errorf("got %v and %v", alone, beside)
	}
}

func TestARepairRemovesNothingThatItsSettingsDoNotAccountFor(t *testing.T) {
	steps := []Step{
		{Op: apitype.OpDelete, Type: vmType}, {Op: apitype.OpDelete, Type: "slipway:index:Machine"},
		{Op: apitype.OpDelete, Type: "slipway:index:AntiAffinityRule"}, {Op: apitype.OpUpdate, Type: "aws:lb/targetGroup:TargetGroup"},
	}
	must.Succeed(t, checkRemovesOnlyMachines(steps))
	for _, kind := range []string{releaseType, "aws:s3/bucketV2:BucketV2"} {
		must.Fail(t, checkRemovesOnlyMachines(append(steps, Step{Op: apitype.OpDelete, Type: kind, Subject: "the data"})), "would remove the data")
	}
}
