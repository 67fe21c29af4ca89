// Package maintenance is the protocol of the maintenance channel, and the agent that speaks it in a guest.
// docs/maintenance.md has the threat model. Whatever a guest writes is untrusted.
package maintenance

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
)

// Verb is a type of request. The agent answers it by running verbs/NAME.sh, which it got when its machine joined.
//
// The script runs as root under sh, in a directory in memory that holds the request's files and is removed afterwards.
// $STATE_DIRECTORY is the agent's directory on disk. What the script prints is the answer. If it fails, the end of its
// stderr is the error.
type Verb string

//go:embed verbs/*.sh
var verbs embed.FS

//go:embed staticpods.sh
var staticPodFunctions []byte

// Script returns what the agent runs for the verb.
func (v Verb) Script() ([]byte, error) {
	script, err := verbs.ReadFile("verbs/" + string(v) + ".sh")
	switch v {
	case SetRegistries:
		script = slices.Concat(containerd.Functions, script)
	case RenewCertificates, RebuildEtcd:
		script = slices.Concat(staticPodFunctions, script)
	}
	return script, err
}

// Remove makes the agent uninstall itself. It is the last request that a machine answers.
const Remove Verb = "remove"

const defaultTimeout = time.Minute

// Request is one thing that is asked of one machine.
type Request struct {
	Verb Verb
	// Files are the script's arguments, by plain file name. Together they may take about 45 KiB after gzip.
	Files map[string][]byte
	// Timeout is when the agent kills the script. It is a minute if zero.
	Timeout time.Duration
}

// TimeLimit is the Timeout, or its default.
func (r Request) TimeLimit() time.Duration { return cmp.Or(r.Timeout, defaultTimeout) }

// pack makes the gzipped tar that the agent unpacks.
func (r Request) pack() ([]byte, error) {
	entries := map[string][]byte{"verb": fmt.Appendf(nil, "%s %d\n", r.Verb, seconds(r.TimeLimit()))}
	for name, content := range r.Files {
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("%q cannot be the name of a request's file", name)
		}
		entries["files/"+name] = content
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(entries[name]))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(entries[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

var (
	// ErrUnknownVerb comes from an agent that an earlier release installed.
	ErrUnknownVerb = errors.New("its maintenance agent is too old for this request; the machine gets a new one at its next roll")
	// ErrAnswerTooLarge is for an answer of more than about 370 KiB after gzip, or 16 MiB before.
	ErrAnswerTooLarge = errors.New("the answer is larger than guestinfo carries")
)

// VerbError says that a verb's script failed.
type VerbError struct {
	Status int
	// Stderr is the end of what the script wrote there, as printable text.
	Stderr string
}

// timedOut is the status that timeout(1) ends with.
const timedOut = 124

func (e *VerbError) Error() string {
	switch {
	case e.Status == timedOut && e.Stderr == "":
		return "the request took too long, and was stopped"
	case e.Status == timedOut:
		return "the request took too long, and was stopped: " + e.Stderr
	case e.Stderr == "":
		return fmt.Sprintf("the request failed with status %d", e.Status)
	}
	return e.Stderr
}
