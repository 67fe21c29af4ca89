package f5

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	requestTimeout = time.Minute
	largestAnswer  = 64 << 20
)

// rest makes signed-in requests. Its errors are final unless another attempt could succeed.
type rest struct {
	settings spec.F5
	base     string
	http     *http.Client

	mutex sync.Mutex
	token string
	// refusal outlasts the call that met it, because repeating a wrong password locks the account.
	refusal error
}

func trustOf(settings spec.F5) (*tls.Config, error) {
	trust := &tls.Config{InsecureSkipVerify: settings.AllowUnverifiedSSL}
	if settings.CA != "" {
		trust.RootCAs = x509.NewCertPool()
		if !trust.RootCAs.AppendCertsFromPEM([]byte(settings.CA)) {
			return nil, spec.Problem{Message: "holds no certificate", Remedy: "give the PEM text, with its BEGIN and END lines"}
		}
	}
	return trust, nil
}

func newREST(settings spec.F5, trust *tls.Config) *rest {
	host := settings.Server
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	return &rest{settings: settings, base: "https://" + host, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, IdleConnTimeout: 30 * time.Second},
		Timeout:   requestTimeout,
		// A redirect could take the password to another host, or a DELETE to another path.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type answer struct {
	status int
	body   []byte
}

func (a answer) result() result {
	var r result
	if json.Unmarshal(a.body, &r) != nil || r.Message == "" {
		r = result{Message: http.StatusText(a.status)}
	}
	r.Code = a.status
	return r
}

// failure is the error of an answer that was not the wanted one. A 404 is among those that pass,
// because AS3's paths vanish while it restarts.
func (a answer) failure() error {
	err := errors.New(a.result().String())
	if a.status >= http.StatusInternalServerError || a.status == http.StatusNotFound || a.status == http.StatusTooManyRequests {
		return err
	}
	return wait.Final(err)
}

// do signs in again, once, if the token has expired.
func (r *rest) do(ctx context.Context, method, path string, body []byte) (answer, error) {
	var expired string
	for range 2 {
		token, err := r.signIn(ctx, expired)
		if err != nil {
			return answer{}, err
		}
		a, err := r.send(ctx, method, path, token, body)
		if err != nil || a.status != http.StatusUnauthorized && a.status != http.StatusForbidden {
			return a, err
		}
		expired = token
	}
	return answer{}, wait.Final(spec.Problem{
		Field:   "endpoint.f5.user",
		Message: fmt.Sprintf("%s may not %s %s", r.settings.User, method, path),
		Remedy:  "give the account the Administrator role, which AS3 requires",
	})
}

func (r *rest) signIn(ctx context.Context, expired string) (string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.refusal != nil || r.token != "" && r.token != expired {
		return r.token, r.refusal
	}
	body, err := json.Marshal(struct {
		User     string `json:"username"`
		Password string `json:"password"`
		Provider string `json:"loginProviderName"`
	}{r.settings.User, string(r.settings.Password), r.settings.LoginProvider})
	if err != nil {
		return "", wait.Final(err)
	}
	a, err := r.send(ctx, http.MethodPost, "/mgmt/shared/authn/login", "", body)
	if err != nil {
		return "", err
	}
	// No error quotes this answer, since it can repeat the request.
	switch a.status {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		r.refusal = wait.Final(spec.Problem{
			Field:   "endpoint.f5.password",
			Message: fmt.Sprintf("%s refused the login of %s through %s", r.settings.Server, r.settings.User, r.settings.LoginProvider),
			Remedy:  "check the user, the password and endpoint.f5.loginProvider, and that the account is not locked",
		})
		return "", r.refusal
	default:
		return "", fmt.Errorf("signing in: %w", answer{status: a.status}.failure())
	}
	var login struct {
		Token struct {
			Token string `json:"token"`
		} `json:"token"`
	}
	if json.Unmarshal(a.body, &login) != nil || login.Token.Token == "" {
		return "", wait.Final(spec.Problem{
			Field:   "endpoint.f5.server",
			Message: r.settings.Server + " answered the login without a token",
			Remedy:  "give the BIG-IP's management address",
		})
	}
	r.token = login.Token.Token
	return r.token, nil
}

func (r *rest) send(ctx context.Context, method, path, token string, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(body))
	if err != nil {
		return answer{}, wait.Final(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("X-F5-Auth-Token", token)
	}
	response, err := r.http.Do(request)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return answer{}, wait.Final(spec.Problem{
			Field:   "endpoint.f5.ca",
			Message: fmt.Sprintf("the certificate of %s is not trusted: %v", r.settings.Server, untrusted.Err),
			Remedy:  "give its issuer's certificate and use a name that it holds, or set endpoint.f5.allowUnverifiedSsl",
		})
	} else if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	return answer{response.StatusCode, text}, err
}

// result is AS3's word on a request, or on one tenant of it.
type result struct {
	Code          int      `json:"code"`
	Message       string   `json:"message"`
	Tenant        string   `json:"tenant"`
	DeclarationID string   `json:"declarationId"`
	Errors        []string `json:"errors"`
	// Response is the BIG-IP's own complaint, mostly as a string.
	Response json.RawMessage `json:"response"`
}

func (r result) String() string {
	parts := append([]string{fmt.Sprintf("%d %s", r.Code, cmp.Or(r.Message, "without a message"))}, r.Errors...)
	if len(r.Response) > 0 {
		var text string
		if json.Unmarshal(r.Response, &text) != nil {
			text = string(r.Response)
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ": ")
}
