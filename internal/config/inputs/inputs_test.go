package inputs_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/testutil/must"
)

// This pins what Settle relies on in the SDK.
func TestSettleReturnsWhateverBecomesOfAnOutput(t *testing.T) {
	failed := pulumi.String("").ToStringOutput().ApplyT(func(string) (string, error) { return "", errors.New("broken") })
	for name, test := range map[string]struct {
		output pulumi.Output
		want   inputs.Settled
	}{
		"known":          {pulumi.String("a").ToStringOutput(), inputs.Settled{Value: "a", Known: true}},
		"secret":         {pulumi.ToSecret("a"), inputs.Settled{Value: "a", Known: true, Secret: true}},
		"unknown":        {pulumi.UnsafeUnknownOutput(nil), inputs.Settled{}},
		"unknown secret": {pulumi.ToSecret(pulumi.UnsafeUnknownOutput(nil)), inputs.Settled{Secret: true}},
		"failed":         {failed, inputs.Settled{}},
	} {
		got, err := inputs.Settle(t.Context(), test.output)
		if err != nil || got != test.want {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, test.want)
		}
	}
}

func TestSettleEndsWithItsContext(t *testing.T) {
	never, resolve := pulumi.DeferredOutput[string](t.Context())
	defer resolve(pulumi.String("").ToStringOutput())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := inputs.Settle(ctx, never); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTypedArgumentsAreLaidOverUntypedOnes(t *testing.T) {
	type block struct {
		Name  pulumi.StringPtrInput   `setting:"name"`
		Zones pulumi.StringArrayInput `setting:"zones"`
		Count *int                    `setting:"count"`
	}
	type args struct {
		Block    *block          `setting:"block"`
		Empty    *block          `setting:"empty"`
		Absent   *block          `setting:"absent"`
		Values   pulumi.MapInput `setting:"values"`
		Document map[string]any  `document:"true"`
		Other    string
	}
	got, err := json.Marshal(inputs.Collect(&args{
		Block:    &block{Name: pulumi.StringPtr("typed"), Zones: pulumi.StringArray{pulumi.String("c")}, Count: new(0)},
		Empty:    &block{},
		Values:   pulumi.Map{"off": pulumi.Bool(false), "removed": nil},
		Document: map[string]any{"block": map[string]any{"name": "untyped", "zones": []string{"a", "b"}, "kept": 1}},
		Other:    "no setting",
	}))
	must.Succeed(t, err)
	const want = `{"block":{"count":0,"kept":1,"name":"typed","zones":["c"]},"empty":{},"values":{"off":false,"removed":null}}`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
