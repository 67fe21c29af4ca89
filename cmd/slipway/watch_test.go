package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

func withoutPulumi(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
}

func TestWatchRefusesMistakesBeforeItStarts(t *testing.T) {
	withoutPulumi(t)
	for args, want := range map[string]string{
		"-s a":                             "cannot run Pulumi",
		"-s a -s a":                        "is given twice",
		"--log-format xml":                 "takes json or text",
		"--autoscaler-key key.pem":         "add --autoscaler",
		"-s a -s b --listen 9477":          "--listen",
		"-s a -s b --autoscaler [::1]:123": "which stack",
	} {
		var out strings.Builder
		code := run(t.Context(), strings.Fields("watch "+args), nil, &out, &out)
		if code != 1 || !strings.Contains(out.String(), want) || strings.Contains(out.String(), "watching") {
			t.Errorf("%s: got the code %d and %q, want %q", args, code, &out, want)
		}
	}
}

func TestWatchOutlastsStacksThatItCannotRead(t *testing.T) {
	withoutPulumi(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	logged, log := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- run(ctx, strings.Fields("watch -s a -s b --listen 127.0.0.1:0"), nil, log, log)
		_ = log.Close() // It cannot fail.
	}()

	var address string
	unread := map[string]bool{}
	for lines := bufio.NewScanner(logged); len(unread) < 2 && lines.Scan(); {
		var line struct{ Msg, Stack, Address string }
		must.Succeed(t, json.Unmarshal(lines.Bytes(), &line))
		switch line.Msg {
		case "serving metrics":
			address = line.Address
		case "cannot read":
			unread[line.Stack] = true
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
	must.Succeed(t, err)
	response, err := http.DefaultClient.Do(request)
	must.Succeed(t, err)
	must.Succeed(t, response.Body.Close())

	stop()
	rest, err := io.ReadAll(logged)
	must.Succeed(t, err)
	if code := <-ended; code != 0 || response.StatusCode != http.StatusOK || strings.Count(string(rest), `"stopped"`) != 2 {
		t.Errorf("got the code %d, the health %s, and then %s", code, response.Status, rest)
	}
}
