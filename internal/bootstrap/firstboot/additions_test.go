package firstboot

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"reflect"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/testutil/must"
)

func additions() Additions {
	return Additions{
		Files: []File{
			{Path: "/etc/motd", Content: []byte("hello\n")}, {Path: "/opt/bin/tool", Content: []byte{0, 0xff, '\r', '\n'}, Mode: 0o755},
		},
		Commands: [][]string{{"/opt/bin/tool", "two words", "$(reboot)"}, {"test", "a", "=", "b"}},
	}
}

func TestAddedFilesComeBackByteForByte(t *testing.T) {
	content := make([]byte, 256)
	for i := range content {
		content[i] = byte(i)
	}
	var got struct {
		Files []file `yaml:"write_files"`
	}
	must.Succeed(t,
		yaml.Unmarshal(render(t, Machine{
			Additions: Additions{Files: []File{{Path: "/etc/a: #b", Content: content, Mode: 0o400}}},
		}.Userdata), &got))
	added := got.Files[len(got.Files)-1]
	decoded, err := base64.StdEncoding.DecodeString(added.Content)
	if err != nil || !bytes.Equal(decoded, content) || added.Path != "/etc/a: #b" || added.Encoding != "b64" || added.Permissions != "0400" {
		t.Errorf("got %+v, %v", added, err)
	}
}

// cloud-init gives a string to a shell, and quotes each word of a list.
func TestCommandsStayListsOfTextAndRunBeforeTheAgent(t *testing.T) {
	commands := [][]string{{"one word; reboot"}, {"echo", "", "yes", "0644", "null", "=", "<<", "a\nb\n", `'"\`, "$(reboot)", "é"}}
	var got struct {
		Commands [][]yaml.Node `yaml:"runcmd"`
	}
	must.Succeed(t, yaml.Unmarshal(render(t, Machine{Additions: Additions{Commands: commands}}.Userdata), &got))
	words := make([][]string, len(got.Commands))
	for i, command := range got.Commands {
		for _, word := range command {
			words[i] = append(words[i], word.Value)
			// cloud-init reads YAML 1.1, and drops the whole document over a bare = or <<.
			if word.Style != yaml.DoubleQuotedStyle {
				t.Errorf("%q is not quoted", word.Value)
			}
		}
	}
	if len(words) != 3 || !reflect.DeepEqual(words[:2], commands) || !slices.Contains(words[2], "slipway-agent.service") {
		t.Errorf("got %q", words)
	}
}

func TestCheckFindsEveryMistake(t *testing.T) {
	must.Succeed(t, Machine{Additions: additions()}.Check())
	must.Succeed(t, Machine{Additions: Additions{Files: []File{{Path: "/etc/slipway.conf"}}}}.Check())
	for _, path := range []string{
		"", "motd", "/", "/etc/", "/etc/../motd", "/etc/slipway", "/etc/slipway/agent", "/etc/systemd/system/slipway-agent.service",
	} {
		t.Run(path, func(t *testing.T) {
			wrong := Additions{
				Files:    []File{{Path: "/etc/motd"}, {Path: path}},
				Commands: [][]string{{"true"}, {}, {""}, {"echo", "\x00"}, {"echo", "\xff"}},
			}
			must.Fail(t, Machine{Additions: wrong}.Check(), "Files[1]", "Commands[1]", "Commands[2]", "Commands[3]", "Commands[4]")
		})
	}
}

func TestCheckMeasuresWhatIsLeftAfterCompression(t *testing.T) {
	content := make([]byte, maxValue)
	large := Machine{Additions: Additions{Files: []File{{Path: "/opt/blob", Content: content}}}}
	must.Succeed(t, large.Check())
	_, err := rand.Read(content)
	must.Succeed(t, err)
	must.Fail(t, large.Check(), "guestinfo carries")
}

// Another spelling would replace every machine that has additions.
func TestTheDigestIsAFormat(t *testing.T) {
	if got := additions().Digest(); got != "29f57342d79dfa26" {
		t.Errorf("got %s", got)
	}
	if got := (Additions{Files: []File{}, Commands: [][]string{}}).Digest(); got != "" {
		t.Errorf("nothing has the digest %s", got)
	}
}

func TestTheDigestChangesWithWhatTheMachineGets(t *testing.T) {
	for name, test := range map[string]struct {
		edit    func(*Additions)
		changes bool
	}{
		"a path":                  {func(a *Additions) { a.Files[0].Path += "2" }, true},
		"a content":               {func(a *Additions) { a.Files[0].Content = nil }, true},
		"a mode":                  {func(a *Additions) { a.Files[0].Mode = 0o600 }, true},
		"the default mode stated": {func(a *Additions) { a.Files[0].Mode = 0o644 }, false},
		"the order of commands":   {func(a *Additions) { slices.Reverse(a.Commands) }, true},
		"where a word ends":       {func(a *Additions) { a.Commands[1] = []string{"test", "a =", "b"} }, true},
		"an empty word":           {func(a *Additions) { a.Commands[1] = append(a.Commands[1], "") }, true},
	} {
		edited := additions()
		test.edit(&edited)
		if (edited.Digest() != additions().Digest()) != test.changes {
			t.Errorf("%s: want a change: %t", name, test.changes)
		}
	}
}
