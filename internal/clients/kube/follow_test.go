package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	k8stesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestNodesAreListedOnceAndThenFollowed(t *testing.T) {
	client, api := newClient()
	ready, dead := newNode(corev1.ConditionTrue), newNode(corev1.ConditionUnknown)
	dead.ResourceVersion = "8"
	api.PrependReactor("list", "nodes", func(k8stesting.Action) (bool, runtime.Object, error) {
		return true, &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: []corev1.Node{*ready}}, nil
	})
	var news watch.Event
	var since string
	api.PrependWatchReactor("nodes", func(action k8stesting.Action) (bool, watch.Interface, error) {
		since = action.(k8stesting.WatchAction).GetWatchRestrictions().ResourceVersion
		changes := watch.NewFakeWithChanSize(1, false)
		changes.Action(news.Type, news.Object)
		changes.Stop()
		return true, changes, nil
	})
	follower := client.FollowNodes()
	bookmark := &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "9"}}
	for i, step := range []struct {
		news         watch.Event
		since        string
		nodes, lists int
		ready        bool
	}{
		{watch.Event{}, "", 1, 1, true},
		{watch.Event{Type: watch.Modified, Object: dead}, "7", 1, 1, false},
		{watch.Event{Type: watch.Bookmark, Object: bookmark}, "8", 1, 1, false},
		{watch.Event{Type: watch.Deleted, Object: dead}, "9", 0, 1, false},
		{watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("too old").ErrStatus}, "8", 1, 2, true},
	} {
		news = step.news
		nodes, err := follower.Nodes(t.Context(), false)
		must.Succeed(t, err)
		lists := count(api, "list", "nodes")
		if since != step.since || len(nodes) != step.nodes || lists != step.lists || nodes[ready.Name].Ready != step.ready {
			t.Errorf("step %d: got %+v since %q, with %d lists", i, nodes, since, lists)
		}
	}
}
