package autoscaler

import (
	"errors"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/testutil/must"
)

// These are written out by hand from the autoscaler's field numbers, so that no change to our description can pass unseen.
func TestTheBytesOnTheWire(t *testing.T) {
	s := newSite(t, autoscaled(general, 1, 3))
	connection := dial(t, serve(t, s.options()), insecure.NewCredentials())
	call := func(method, request string) (string, error) {
		// An empty message keeps all of its fields as they came.
		var in, out emptypb.Empty
		in.ProtoReflect().SetUnknown([]byte(request))
		err := connection.Invoke(t.Context(), "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"+method, &in, &out)
		return string(out.ProtoReflect().GetUnknown()), err
	}
	want := func(method, request, answer string) {
		t.Helper()
		got, err := call(method, request)
		must.Succeed(t, err)
		if got != answer {
			t.Errorf("%s answers %q, want %q", method, got, answer)
		}
	}
	const (
		query   = "\x0a\x07general"
		group   = "\x0a\x0d" + "\x0a\x07general" + "\x10\x01" + "\x18\x03"
		running = "\x0a\x21" + "\x0a\x1bvsphere://prod-general-0-g1" + "\x12\x02\x08\x01"
		failure = "\x12\x16" + "\x0a\x0cUpdateFailed" + "\x12\x04full" + "\x18\x63"
	)
	for _, method := range []string{"Refresh", "Cleanup", "GPULabel", "GetAvailableGPUTypes"} {
		want(method, "", "")
	}
	want("NodeGroups", "", group)
	want("NodeGroupForNode", "\x0a\x1d"+"\x0a\x1bvsphere://prod-general-0-g1", group)
	want("NodeGroupForNode", "\x0a\x2d"+"\x12\x11prod-general-1-g2"+"\x1a\x18\x0a\x12slipway/cluster-id\x12\x02id", group)
	want("NodeGroupIncreaseSize", "\x08\x02"+"\x12\x07general", "")
	want("NodeGroupTargetSize", query, "\x08\x03")
	want("NodeGroupDecreaseTargetSize", "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"+"\x12\x07general", "")
	want("NodeGroupNodes", query, running+"\x0a\x22"+"\x0a\x1cslipway://prod/general/new-1"+"\x12\x02\x08\x02")

	must.Succeed(t, Fail(t.Context(), s.Snapshot, s.pending(), errors.New("full"), decode(s.kube.text)[general].At))
	want("Refresh", "", "")
	want("NodeGroupNodes", query, running+"\x0a\x3d"+"\x0a\x1fslipway://prod/general/failed-0"+"\x12\x1a\x08\x02"+failure)
	want("NodeGroupDeleteNodes", "\x0a\x21"+"\x0a\x1fslipway://prod/general/failed-0"+"\x12\x07general", "")
	want("NodeGroupTargetSize", query, "\x08\x01")

	node, err := s.templateNode(s.Cluster.Workers()[0]).Marshal()
	must.Succeed(t, err)
	length := string([]byte{byte(len(node)) | 0x80, byte(len(node) >> 7)})
	want("NodeGroupTemplateNodeInfo", query, "\x0a"+length+string(node)+"\x12"+length+string(node))

	for _, method := range []string{"NodeGroupGetOptions", "PricingNodePrice", "PricingPodPrice"} {
		_, err := call(method, "")
		wantCode(t, err, codes.Unimplemented)
	}
}
