package vsphere

import (
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/simulator"
)

func TestAFolderIsMadeAndDeletedOnlyOnceEmpty(t *testing.T) {
	const folderURN = "urn:pulumi:test::test::" + folderType + "::nodes"
	s, ctx := newSite(t, simulator.VPX()), t.Context()
	datacenter := must(s.provider.Invoke(ctx, &pulumirpc.InvokeRequest{Tok: datacenterFunction, Args: parse("name: DC0")}))
	inputs := parse("path: Kube Nodes/east, type: vm, datacenterId: " + datacenter.Return.Fields["id"].GetStringValue())
	if failures := must(s.provider.Check(ctx, &pulumirpc.CheckRequest{Urn: folderURN, News: inputs})).Failures; len(failures) > 0 {
		t.Fatal(failures)
	}
	must(s.provider.Create(ctx, &pulumirpc.CreateRequest{Urn: folderURN, Properties: inputs, Preview: true}))
	folder := must(s.provider.Create(ctx, &pulumirpc.CreateRequest{Urn: folderURN, Properties: inputs}))
	diff := must(s.provider.Diff(ctx, &pulumirpc.DiffRequest{Urn: folderURN, Olds: folder.Properties, News: inputs}))
	if diff.Changes != pulumirpc.DiffResponse_DIFF_NONE {
		t.Errorf("the same inputs give %v", diff)
	}

	vm := s.create("folder: Kube Nodes/east")
	deletion := &pulumirpc.DeleteRequest{Urn: folderURN, Id: folder.Id}
	_, err := s.provider.Delete(ctx, deletion)
	wantError(t, err, "not empty")
	check(s.delete(vm))
	must(s.provider.Delete(ctx, deletion))
	if read := must(s.provider.Read(ctx, &pulumirpc.ReadRequest{Urn: folderURN, Id: folder.Id})); read.Id != "" {
		t.Errorf("a refresh still finds %s", read.Id)
	}
}
