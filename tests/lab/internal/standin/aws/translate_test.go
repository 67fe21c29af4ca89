//go:build linux

package aws

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

func TestRetype(t *testing.T) {
	const parent, bridged = "urn:pulumi:s::p::x:y:Parent$", "aws:index/lbListener:LbListener"
	urn, token := parent+"aws:lb/listener:Listener::a::b$c", ""
	if _, err := retype(&urn, &token); err != nil || token != bridged || urn != parent+bridged+"::a::b$c" {
		t.Errorf("got %s, %s, %v", urn, token, err)
	}
	urn = parent + "aws:sqs/queue:Queue::a"
	if _, err := retype(&urn, &token); err == nil || !strings.Contains(err.Error(), "aws:sqs/queue:Queue") {
		t.Errorf("got %v, want a refusal by name", err)
	}
}

func TestShapesRoundTrip(t *testing.T) {
	k := resources["aws:route53/record:Record"]
	parse := func(text string) *structpb.Struct {
		s := &structpb.Struct{}
		if err := s.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		return s
	}
	const secret = `{"` + sig.Key + `":"` + sig.Secret + `","value":`
	for official, bridged := range map[string]string{
		`{"ttl":1,"aliases":[{"name":"a"}]}`:        `{"ttl":1,"alias":{"name":"a"}}`,
		`{"aliases":null}`:                          `{"alias":null}`,
		`{"aliases":` + secret + `[{"name":"a"}]}}`: `{"alias":` + secret + `{"name":"a"}}}`,
	} {
		s := parse(official)
		if err := k.toBridge(s); err != nil || !proto.Equal(s, parse(bridged)) {
			t.Errorf("got %v, %v, want %s", s, err, bridged)
		}
		k.toOfficial(s)
		if !proto.Equal(s, parse(official)) {
			t.Errorf("got %v, want %s", s, official)
		}
	}
	if there, back := k.bridgedPath("aliases[0].name"), k.officialPath("alias.name"); there != "alias.name" || back != "aliases[0].name" {
		t.Errorf("got the paths %s and %s", there, back)
	}
}
