package automation

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAHistoryTellsAnUnfinishedUpdateFromARefusedOne(t *testing.T) {
	const (
		done    = `{"kind": "update", "result": "succeeded", "resourceChanges": {"create": 9}}`
		refused = `{"kind": "update", "result": "failed", "resourceChanges": {"same": 3}}`
		halfWay = `{"kind": "update", "result": "failed", "resourceChanges": {"same": 3, "update": 1}}`
		refresh = `{"kind": "refresh", "result": "succeeded"}`
	)
	for text, want := range map[string]Activity{
		"":                                      {},
		done + "," + halfWay:                    {},
		refused + "," + done:                    {Failed: true},
		refresh + "," + refused + "," + halfWay: {Failed: true, Changed: true},
		`{"kind": "update", "result": "in-progress"}`: {Running: true},
	} {
		var history []pastUpdate
		must.Succeed(t, json.Unmarshal([]byte("["+text+"]"), &history))
		got := summarise(history)
		got.Ended = (time.Time{})
		if got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}
