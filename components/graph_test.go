package components_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/slipway/slipway/internal/testutil/must"
)

// await is for an output of a program that has ended.
func await[T any](t *testing.T, output pulumi.Output) (value T, secret bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := internals.UnsafeAwaitOutput(ctx, output)
	must.Succeed(t, err)
	value, ok := result.Value.(T)
	if !ok {
		t.Fatalf("got %#v, want a %T", result.Value, value)
	}
	return value, result.Secret
}

func urnOf(r pulumi.MockResourceArgs) string {
	var parentType tokens.Type
	if parent := resource.URN(r.RegisterRPC.GetParent()); parent.Type() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	return string(resource.NewURN("test", "slipway", parentType, tokens.Type(r.TypeToken), r.Name))
}

func (e *engine) ofType(token string) []pulumi.MockResourceArgs {
	return slices.DeleteFunc(slices.Clone(e.declared), func(r pulumi.MockResourceArgs) bool { return r.TypeToken != token })
}

// names are sorted.
func (e *engine) names(token string) []string {
	var names []string
	for _, r := range e.ofType(token) {
		names = append(names, r.Name)
	}
	slices.Sort(names)
	return names
}

func (e *engine) wantNames(t *testing.T, token string, want ...string) {
	t.Helper()
	if got := e.names(token); !slices.Equal(got, want) {
		t.Errorf("of the type %s there are %v, want %v", token, got, want)
	}
}

// some is for a type of which there must be resources.
func (e *engine) some(t *testing.T, token string) []pulumi.MockResourceArgs {
	t.Helper()
	found := e.ofType(token)
	if len(found) == 0 {
		t.Fatalf("no %s was declared", token)
	}
	return found
}

func (e *engine) named(t *testing.T, token, name string) pulumi.MockResourceArgs {
	t.Helper()
	found := e.some(t, token)
	i := slices.IndexFunc(found, func(r pulumi.MockResourceArgs) bool { return r.Name == name })
	if i < 0 {
		t.Fatalf("no %s is named %s", token, name)
	}
	return found[i]
}

// waitsFor names, sorted, the resources of a type that must be done before r starts, however indirectly.
func (e *engine) waitsFor(r pulumi.MockResourceArgs, token string) []string {
	byURN := map[string]pulumi.MockResourceArgs{}
	for _, other := range e.declared {
		byURN[urnOf(other)] = other
	}
	var names []string
	var visit func(pulumi.MockResourceArgs)
	visit = func(r pulumi.MockResourceArgs) {
		provider := r.Provider[:max(0, strings.LastIndex(r.Provider, "::"))]
		for _, urn := range append(slices.Clone(r.RegisterRPC.GetDependencies()), provider) {
			if next, unseen := byURN[urn]; unseen {
				delete(byURN, urn)
				if next.TypeToken == token {
					names = append(names, next.Name)
				}
				visit(next)
			}
		}
	}
	visit(r)
	slices.Sort(names)
	return names
}

func (e *engine) wantWaits(t *testing.T, r pulumi.MockResourceArgs, token string, want ...string) {
	t.Helper()
	if got := e.waitsFor(r, token); !slices.Equal(got, want) {
		t.Errorf("the %s %s waits for the %s %v, want %v", r.TypeToken, r.Name, token, got, want)
	}
}

// inputAt follows a path such as clone.templateUuid.
func inputAt(t *testing.T, r pulumi.MockResourceArgs, path string) resource.PropertyValue {
	t.Helper()
	parsed, err := resource.ParsePropertyPath(path)
	must.Succeed(t, err)
	value, _ := parsed.Get(resource.NewPropertyValue(revealed(resource.NewProperty(r.Inputs))))
	return value
}

// wantInputs compares values as they print, since every number arrives as a float.
func wantInputs(t *testing.T, r pulumi.MockResourceArgs, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := fmt.Sprint(inputAt(t, r, path).V); got != value {
			t.Errorf("%s of %s is %s, want %s", path, r.Name, got, value)
		}
	}
}
