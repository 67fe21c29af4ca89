package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const maxEvents = 2500

// Events returns a line for each event, oldest first. The API lists them by namespace, so warnings are listed on their own,
// where the normal events of a large cluster cannot crowd them out. It makes one attempt.
func (c *Client) Events(ctx context.Context) ([]string, error) {
	var lines, notes []string
	for _, selector := range []string{"type=" + corev1.EventTypeWarning, "type!=" + corev1.EventTypeWarning} {
		list, err := c.api.CoreV1().Events(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: maxEvents})
		if err != nil {
			return nil, fmt.Errorf("listing events: %w", err)
		}
		for _, event := range list.Items {
			about := event.InvolvedObject
			lines = append(lines, fmt.Sprintf("%s %s %s %s %s: %s", lastSeen(event).UTC().Format(time.RFC3339), event.Type, event.Reason,
				about.Kind, strings.TrimPrefix(about.Namespace+"/"+about.Name, "/"), strings.Join(strings.Fields(event.Message), " ")))
		}
		if list.Continue != "" {
			notes = append(notes, fmt.Sprintf("Only %d of the events with %s are listed.", len(list.Items), selector))
		}
	}
	slices.Sort(lines)
	return append(lines, notes...), nil
}

// lastSeen depends on which of the two APIs for events wrote it.
func lastSeen(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.CreationTimestamp.Time
}
