package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// patience lets a repository fail once or twice.
const patience = 3 * time.Second

// answerTimeout is for the first byte of the answer.
const answerTimeout = 15 * time.Second

// source is the first thing that Helm asks for. It is nil for a path, and for a repository that only Helm's own settings name.
func source(chart spec.Chart) *url.URL {
	address, err := url.Parse(cmp.Or(chart.Repository, chart.Name))
	switch {
	case err != nil || address.Host == "":
		return nil
	case chart.Repository != "":
		return address.JoinPath("index.yaml")
	case address.Scheme == "oci" && address.Host == "docker.io":
		// That name is a web site's, and Helm asks this one.
		return &url.URL{Scheme: "https", Host: "registry-1.docker.io", Path: "/v2/"}
	case address.Scheme == "oci":
		return &url.URL{Scheme: "https", Host: address.Host, Path: "/v2/"}
	case address.Scheme == "https" || address.Scheme == "http":
		return address
	}
	return nil
}

// IsRemote tells whether a chart is fetched from a URL.
func IsRemote(chart spec.Chart) bool { return source(chart) != nil }

// CheckRepository fails if a chart's repository is away. One that asks for credentials is there: Helm may have them.
func CheckRepository(ctx context.Context, chart spec.Chart) error {
	address := source(chart)
	if address == nil {
		return nil
	}
	for deadline := time.Now().Add(patience); ; {
		err := ask(ctx, address)
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) || wait.Pause(ctx, 2*time.Second) != nil {
			// The rest of the URL may hold a password or a token.
			return fmt.Errorf("the chart's repository at %s is away (%w)", address.Host, err)
		}
	}
}

func ask(ctx context.Context, address *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", "Helm (slipway)")
	response, err := http.DefaultClient.Do(request)
	if errors.Is(err, http.ErrSchemeMismatch) {
		// A registry without TLS has answered.
		return nil
	} else if err != nil {
		return errors.Unwrap(err)
	}
	// The status is all that is wanted.
	_ = response.Body.Close()
	if code := response.StatusCode; code >= 500 || code == http.StatusNotFound || code == http.StatusTooManyRequests {
		return errors.New(response.Status)
	}
	return nil
}
