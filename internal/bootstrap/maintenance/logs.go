package maintenance

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/guest"
)

// The logs that are neither a systemd unit's nor a static pod's.
const (
	JoinLog     = "join"
	CommandsLog = "commands"
	KernelLog   = "kernel"
	JournalLog  = "journal"
)

// MaxLines is the most that can be asked of one log.
const MaxLines = 10000

var logName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9:_.@\\-]{0,200}$`)

// LogsRequest asks a machine for the last lines of some of its logs.
func LogsRequest(machine string, names []string, lines int) (Request, error) {
	if lines < 1 || lines > MaxLines {
		return Request{}, fmt.Errorf("cannot show %d lines; give a number from 1 to %d", lines, MaxLines)
	}
	for _, name := range names {
		if !logName.MatchString(name) {
			return Request{}, fmt.Errorf("%q is not the name of a systemd unit or a static pod, such as kubelet or etcd", name)
		}
	}
	return Request{Verb: "logs", Files: map[string][]byte{
		"node": []byte(machine), "names": []byte(strings.Join(names, "\n") + "\n"), "lines": []byte(strconv.Itoa(lines)),
	}}, nil
}

// Logs is the answer to a LogsRequest. All of it is printable text.
type Logs struct {
	// Text has each log by name. One that the machine does not have is empty.
	Text map[string]string
	// Shortened names those that lost their first lines to fit into guestinfo.
	Shortened  []string
	StaticPods []string
}

// ReadLogs keeps only the logs that were asked for.
func ReadLogs(answer []byte, names []string) (Logs, error) {
	logs := Logs{Text: map[string]string{}}
	archive := tar.NewReader(bytes.NewReader(answer))
	// A sparse file may be far larger than its archive.
	room := int64(len(answer))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return logs, nil
		}
		if err != nil || header.Size > room {
			return Logs{}, errMalformed
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return Logs{}, errMalformed
		}
		room -= int64(len(content))
		text := guest.Printable(string(content))
		switch name, isLog := strings.CutPrefix(header.Name, "logs/"); {
		case isLog && slices.Contains(names, name):
			logs.Text[name] = text
		case header.Name == "pods":
			logs.StaticPods = strings.Fields(text)
		case header.Name == "shortened":
			logs.Shortened = slices.Compact(slices.Sorted(strings.FieldsSeq(text)))
		}
	}
}
