package stackfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	// shared has all that a cluster needs.
	shared = `name: prod
kubernetesVersion: v1.34.3
placement: {datacenter: North Lab, cluster: Rack A, datastore: vsan-1}
image: {template: ubuntu}
network: {name: apps-seg, subnet: 10.20.0.0/24, gateway: 10.20.0.1, addresses: [10.20.0.20-10.20.0.49], dns: [10.20.0.2]}
endpoint: {host: 10.20.0.10}
controlPlane: {cpus: 4}
` + pools
	pools = `workerPools:
  general:
    replicas: 2
    labels:
      tier: web
  batch:
    replicas: 3
`
	extending = "extends: base.yaml\n"
	stackName = "Pulumi.test.yaml"
)

// stackOf is a stack file with these settings, the first of them on line 3.
func stackOf(settings string) string {
	return "config:\n  slipway:cluster:\n    " + strings.ReplaceAll(settings, "\n", "\n    ") + "\n"
}

// inNewDir writes pairs of a name and a text, and moves there.
func inNewDir(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		must.Succeed(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		must.Succeed(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
}

func checkWith(t *testing.T, settings string, files ...string) Report {
	t.Helper()
	inNewDir(t, append(files, stackName, stackOf(settings))...)
	r, err := CheckFile(stackName)
	must.Succeed(t, err)
	return r
}

func mustEqual(t *testing.T, got Report, settings string) {
	t.Helper()
	must.Succeed(t, got.Problems.Err())
	if want := valid(t, stackOf(settings)).Cluster; !reflect.DeepEqual(got.Cluster, want) {
		t.Errorf("got  %+v\nwant %+v", got.Cluster, want)
	}
}

func sharedWith(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(shared) }

func TestAStackIsMergedOverItsBase(t *testing.T) {
	const chart = "cni: {type: chart, chart: {name: a, values: %s}}\n"
	for name, tc := range map[string]struct{ base, own, want string }{
		"nothing of its own": {shared, "", shared},
		"a value":            {shared, "workerPools: {batch: {replicas: 5}}", sharedWith("replicas: 3", "replicas: 5")},
		"zero":               {shared, "workerPools: {batch: {replicas: 0}}", sharedWith("replicas: 3", "replicas: 0")},
		"false":              {shared + "deletionProtection: true", "deletionProtection: false", shared},
		"a pool more":        {shared, "workerPools: {gpu: {}}", shared + "  gpu: {}"},
		"an empty mapping":   {shared, "workerPools: {}", shared},
		"a list":             {shared, "network: {dns: [10.20.0.3]}", sharedWith("[10.20.0.2]", "[10.20.0.3]")},
		"an empty list":      {shared + "    roles: [a]", "workerPools: {batch: {roles: []}}", shared},
		"JSON in a string":   {shared, `workerPools: '{"batch": {"replicas": 5}}'`, sharedWith("replicas: 3", "replicas: 5")},
		"an empty label":     {shared, `workerPools: {general: {labels: {tier: ""}}}`, sharedWith("web", `""`)},
		"a pool less":        {shared, "omit: workerPools.batch", sharedWith("  batch:\n    replicas: 3\n", "")},
		"a block anew":       {shared, "omit: [image]\nimage: {library: a/b}", sharedWith("template: ubuntu", "library: a/b")},
		"a key with a dot":   {shared + "registries: {docker.io: {mirror: 'https://a.test'}}", `omit: ['registries["docker.io"]']`, shared},
		"a placeholder":      {sharedWith("name: prod", "name:"), "name: prod", shared},
		"Helm values": {
			shared + fmt.Sprintf(chart, "{a: {b: 1, c: 2}, d: [1], e: 1}"), fmt.Sprintf(chart, "{a: {c: 3}, d: [2], e: null}"),
			shared + fmt.Sprintf(chart, "{a: {b: 1, c: 3}, d: [2], e: null}"),
		},
		"a secret in the stack": {
			shared + "csi: {user: svc@vsphere.local}", "csi: {password: {secure: v1:abc}}",
			shared + "csi: {user: svc@vsphere.local, password: {secure: v1:abc}}",
		},
	} {
		t.Run(name, func(t *testing.T) { mustEqual(t, checkWith(t, extending+tc.own, "base.yaml", tc.base), tc.want) })
	}
}

func TestEachFileCountsOnceAfterThoseThatItExtends(t *testing.T) {
	for _, list := range []string{"[sizes/small.yaml, sites/north.yaml]", "sizes/small.yaml, sites/north.yaml"} {
		r := checkWith(t, "extends: "+list,
			"base.yaml", shared,
			"sizes/small.yaml", "extends: ../base.yaml\nomit: [workerPools.batch]\ncontrolPlane: {cpus: 2}\nname: small",
			"sites/north.yaml", "extends: [../base.yaml]\nname: north")
		mustEqual(t, r, sharedWith("  batch:\n    replicas: 3\n", "", "cpus: 4", "cpus: 2", "name: prod", "name: north"))
	}
}

func TestAPathIsTheSameThroughALink(t *testing.T) {
	inNewDir(t, "repo/base.yaml", shared, "repo/stacks/"+stackName, stackOf("extends: ../base.yaml"), "base.yaml", "name: other")
	must.Succeed(t, os.Symlink("repo/stacks", "link"))
	r, err := CheckFile("link/" + stackName)
	must.Succeed(t, err)
	mustEqual(t, r, shared)
}

func TestABaseAsPeopleSaveItReadsLikeAStackFile(t *testing.T) {
	const values = `deletionProtection: yes
drain: {force: on}
files:
  - path: /etc/a
    mode: "0644"
    content: |
        indented
      # no comment
      <&>	é
cni: {type: chart, chart: {name: a, values: {a: yes, b: 0644, c: 1.0, d: 1e3, e: 2026-01-01, f: ~, 1: 0x1F, g: "007", h: 12345678901234567890}}}
`
	clean := shared + strings.Replace(values, "content: |", "content: |2", 1)
	for name, text := range map[string]string{
		"clean":                 clean,
		"a byte order mark":     "\ufeff" + clean,
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"document markers":      "# Shared.\n---\n" + clean + "...\n",
		"an empty second one":   clean + "---\n",
		"the stack's indent":    "    " + strings.ReplaceAll(clean, "\n", "\n    "),
		"anchors and merge key": strings.NewReplacer("general:\n", "general:\n    <<: &two {replicas: 2}\n", "    replicas: 2\n", "").Replace(clean),
		"UTF-16":                "\xff\xfe" + strings.Replace(utf16(strings.Replace(clean, "é", "^", 1)), "^", "\xe9", 1),
	} {
		t.Run(name, func(t *testing.T) {
			r := checkWith(t, extending, "base.yaml", text)
			mustEqual(t, r, clean)
			if !strings.Contains(strings.Join(r.Warnings, "\n"), "base.yaml: line") {
				t.Errorf("no warning names the numbers whose spelling is lost: %q", r.Warnings)
			}
		})
	}
}

func TestWhatIsWrongWithABaseIsNamed(t *testing.T) {
	// The stack is complete without its base, so nothing else would stop the loss of the base's pools.
	own := extending + sharedWith(pools, "workerPools: {general: {}}")
	for name, tc := range map[string]struct{ base, want string }{
		"empty":             {"", "base.yaml: the file holds no settings"},
		"comments":          {"# workerPools:\n", "holds no settings"},
		"only a marker":     {"---\n", "holds no settings"},
		"an empty mapping":  {"{}", "holds no settings"},
		"a list":            {"- a\n", "base.yaml: the file is not a mapping"},
		"tabs":              {"workerPools:\n\tbatch: {}\n", "indent with spaces"},
		"a repeated key":    {pools + "workerPools: {}\n", "base.yaml: line 8: the key workerPools is already set on line 1"},
		"a second document": {"name: a\n---\n" + pools, "base.yaml: line 2: Slipway ignores everything"},
		"a stack file":      {sample, "base.yaml: line 1: the key config belongs in a stack file"},
		"the stack key":     {"slipway:cluster:\n  name: a\n", "the key slipway:cluster belongs in a stack file"},
		"vCenter's key":     {pools + "vsphere:user: a\n", "line 8: the key vsphere:user belongs in a stack file"},
		"a lost body":       {"workerPools:\n", "workerPools: has no value (base.yaml, line 1)"},
		"a pool's body":     {"workerPools:\n  general:\n", "workerPools.general: has no value (base.yaml, line 2)"},
		"an outdented pool": {"workerPools:\n  a: {}\nbatch: {replicas: 3}\n", "batch: is not a known key (base.yaml, line 3)"},
		"swallowed pools":   {"placement:\n  tags:\n    workerPools: a\n", "is indented too far to be read (base.yaml, line 3)"},
		"an octal mode":     {"files: [{path: /a, mode: 0644}]\n", "files[0].mode: is an unquoted number"},
		"a secret":          {"csi:\n  password: {secure: v1:abc}\n", "csi.password: is encrypted, and only a stack's own file can be decrypted (base.yaml, line 2)"},
		"only a secret":     {"secure: v1:abc\n", "encrypted as a whole"},
		"itself":            {extending, "leads back to this file (base.yaml, line 1)"},
		"a missing base":    {"extends: gone.yaml\n", "names gone.yaml, which cannot be read"},
		"a directory":       {"extends: .\n", "not a regular file"},
		"too many aliases":  {aliasBomb(), "aliases expand"},
		"too large":         {strings.Repeat("#\n", spec.MaxBytes), "larger than the limit of 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) { must.Fail(t, checkWith(t, own, "base.yaml", tc.base).Problems.Err(), tc.want) })
	}
}

func TestWhatIsWrongInAStackThatExtendsIsNamed(t *testing.T) {
	for own, want := range map[string]string{
		"extends: gone.yaml\n" + shared:                    "extends: names gone.yaml, which cannot be read: no such file or directory (" + stackName + ", line 3)",
		"extends:\n" + shared:                              "extends: has no value",
		"extends: [base.yaml, null]\n":                     "extends: has no value",
		"extends: {a: b}\n":                                "must be text",
		"extends: {secure: v1:abc}\n":                      "extends: is encrypted",
		"extend: base.yaml\n" + shared:                     "did you mean extends?",
		shared + "    labels:\n      extends: base.yaml\n": "workerPools.batch.labels.extends: is indented too far",
		extending + "workerPools:\n":                       "workerPools: has no value, and a base file gives it one (" + stackName + ", line 4)",
		extending + "workerPools: {batch: null}":           "name it in omit",
		extending + "placement: {datastore: ''}":           "placement.datastore: has no value, and a base file",
		extending + "omit: [workerPools.bacth]":            "did you mean batch?",
		extending + "omit: ['network.dns[0]']":             "is in a list",
		extending + "omit: ['a[']":                         "not the path of a key",
		"omit: [workerPools.batch]\n" + shared:             "which no base file has",
	} {
		t.Run(want, func(t *testing.T) { must.Fail(t, checkWith(t, own, "base.yaml", shared).Problems.Err(), want) })
	}
	must.Fail(t, Check([]byte(stackOf(extending))).Problems.Err(), "cannot tell where that is")
}

func TestTheNumberOfBasesIsLimited(t *testing.T) {
	chain := func(n int) Report {
		files := []string{"1.yaml", shared}
		for i := 2; i <= n; i++ {
			files = append(files, fmt.Sprintf("%d.yaml", i), fmt.Sprintf("extends: [%d.yaml, %[1]d.yaml]", i-1))
		}
		return checkWith(t, fmt.Sprintf("extends: %d.yaml", n), files...)
	}
	mustEqual(t, chain(maxBases), shared)
	must.Fail(t, chain(maxBases+1).Problems.Err(), "more files than the limit of 32")
}

// Each block of a base, moved to each other column, is either refused or still read.
func TestNoMisindentedBlockOfABaseIsLostInSilence(t *testing.T) {
	own := extending + sharedWith(pools, "workerPools: {general: {}}")
	text := pools + "deletionProtection: true\n"
	want, lines := checkWith(t, own, "base.yaml", text), strings.SplitAfter(text, "\n")
	must.Succeed(t, want.Problems.Err())
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	for first := range len(lines) - 1 {
		end := first + 1
		for end < len(lines) && indent(lines[end]) > indent(lines[first]) {
			end++
		}
		for column := range 9 {
			moved := strings.Join(lines[:first], "")
			for _, line := range lines[first:end] {
				moved += strings.Repeat(" ", column) + line[indent(lines[first]):]
			}
			moved += strings.Join(lines[end:], "")
			if r := checkWith(t, own, "base.yaml", moved); len(r.Problems) == 0 && !reflect.DeepEqual(r.Cluster, want.Cluster) {
				t.Errorf("accepted\n%s", moved)
			}
		}
	}
}

func TestAnErrorNamesTheFileThatTheValueCameFrom(t *testing.T) {
	base := sharedWith("cpus: 4", "cpus: 1", "replicas: 3", "cpus: 9999", "name: prod\n", "replace: [A]\n")
	err := checkWith(t, extending+"workerPools:\n  batch: {memory: 1Mi}\n  general:\n    replicas: -1", "base.yaml", base).Problems.Err()
	for field, place := range map[string]string{
		"controlPlane.cpus":            " (base.yaml, line 7)",
		"workerPools.batch.cpus":       " (base.yaml, line 14)",
		"replace[0]":                   " (base.yaml, line 1)",
		"workerPools.batch.memory":     " (" + stackName + ", line 5)",
		"workerPools.general.replicas": " (" + stackName + ", line 7)",
		"name":                         "is required",
	} {
		_, line, _ := strings.Cut(err.Error(), "\n  "+field+": ")
		line, _, _ = strings.Cut(line, "\n")
		if !strings.HasSuffix(line, place) {
			t.Errorf("%s does not end with %q:\n%v", field, place, err)
		}
	}
}

func TestThePlannersErrorNamesTheFileToo(t *testing.T) {
	inNewDir(t, "base.yaml", shared)
	merged, problems := Merge(stackName, `{"extends": "base.yaml"}`)
	must.Succeed(t, problems.Err())
	refusal := spec.Problems{{Field: "placement.datastore", Message: "does not exist", Remedy: "name another"}}
	asText := errors.New("the plan: " + refusal.Error())
	want := strings.Replace(asText.Error(), "exist", "exist (base.yaml, line 3)", 1)
	if got := merged.LocateError(merged.LocateError(asText)); got.Error() != want || !errors.Is(got, asText) {
		t.Errorf("got %v", got)
	}
	if got := merged.Beneath([]string{"placement.datastore"}).LocateError(refusal); got.Error() != refusal.Error() {
		t.Errorf("a file is blamed for the program's own value: %v", got)
	}
}

func FuzzBase(f *testing.F) {
	for _, seed := range []string{shared, pools, sample, aliasBomb(), "a: &a {b: 1}\nc: {<<: [*a, *a]}", "secure: a", "? [a]\n: b"} {
		f.Add([]byte(seed), `{"workerPools": {"batch": {"cpus": 4}}}`, "workerPools.general")
	}
	f.Fuzz(func(t *testing.T, data []byte, stated, omitted string) {
		base, r := parseBase("base.yaml", data)
		settings, isMapping := parseMapping(stated)
		if len(r.Problems) == 0 && isMapping {
			var merged mapping
			merged, r.Problems = mergeLayers([]*layer{base, {settings: settings, omit: []string{omitted}}})
			had, _ := base.settings["workerPools"].(mapping)
			has, stillMapping := merged["workerPools"].(mapping)
			for pool := range had {
				if _, kept := has[pool]; !kept && stillMapping && len(r.Problems) == 0 && !strings.Contains(omitted, "workerPools") {
					t.Errorf("the pool %q is lost", pool)
				}
			}
		}
		for _, p := range r.Problems {
			if p.Message == "" || p.Remedy == "" {
				t.Errorf("incomplete problem %#v", p)
			}
		}
	})
}
