package ova_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/clients/ova"
	"github.com/slipway/slipway/internal/config/spec"
)

func TestASignatureReachesNoErrorAndNoOtherServer(t *testing.T) {
	const signed = "/node.ova?signature=canary"
	gone := httptest.NewServer(nil)
	gone.Close()
	next := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("the next server is told of %s", r.Referer())
		}
	}))
	defer next.Close()
	first := httptest.NewServer(http.RedirectHandler(next.URL, http.StatusFound))
	defer first.Close()
	for _, source := range []string{gone.URL + signed, first.URL + signed, t.TempDir() + "/canary.ova"} {
		_, err := ova.Open(t.Context(), spec.Image{OVA: source, SHA256: strings.Repeat("a", 64)}, nil)
		if err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
