package helm

import (
	"encoding/json"
	"slices"
)

func isDeleteEvent(event string) bool { return event == "pre-delete" || event == "post-delete" }

// RemoveDeleteHooks keeps an uninstall from running any hook, and tells whether there was one. The Kubernetes plugin
// has no setting for that.
func (r Record) RemoveDeleteHooks() (bool, error) {
	text, ok := r["hooks"]
	if !ok {
		return false, nil
	}
	var hooks []json.RawMessage
	if err := json.Unmarshal(text, &hooks); err != nil {
		return false, err
	}
	var kept []json.RawMessage
	for _, text := range hooks {
		var hook struct{ Events []string }
		if err := json.Unmarshal(text, &hook); err != nil {
			return false, err
		}
		// Its other events do not matter, since an install or an upgrade takes its hooks from the chart.
		if !slices.ContainsFunc(hook.Events, isDeleteEvent) {
			kept = append(kept, text)
		}
	}
	return len(kept) < len(hooks), set(r, "hooks", kept)
}
