package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

func addRole(s *harness.Stack, site harness.AWSSite) {
	s.IAM = &spec.IAM{Bucket: s.StackName + "-issuer", Tags: s.Endpoint.AWS.Tags, Roles: map[string]spec.IAMRole{"reader": {
		ServiceAccounts: []string{harness.Namespace + "/default"},
		Policies:        []string{site.Policy},
		Policy: spec.Values{"Version": "2012-10-17", "Statement": []spec.Values{
			{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::reports/*"},
		}},
	}}}
}

// checkIssuer does what STS does with a pod's token, which moto does not: it trusts only what the bucket shows
// to anyone.
func checkIssuer(t *testing.T, s *harness.Stack) {
	out := s.Outputs(t)
	if !strings.HasSuffix(out.IAMRoles["reader"], ":role/"+s.Name+"-reader") {
		t.Errorf("the roles are %v", out.IAMRoles)
	}
	published := func(path string) []byte {
		return harness.Run(t, "curl", "--silent", "--fail", "--max-time", "20", os.Getenv("AWS_ENDPOINT_URL")+"/"+s.IAM.Bucket+path)
	}
	discovery := harness.Decode[struct{ Issuer string }](t, published(issuer.DiscoveryPath))
	keys := harness.Decode[jose.JSONWebKeySet](t, published(issuer.KeysPath))

	const audience = "sts.amazonaws.com"
	issued, err := s.Client(t).CoreV1().ServiceAccounts(harness.Namespace).CreateToken(t.Context(), "default",
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{audience}}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	token, err := jwt.ParseSigned(issued.Status.Token, []jose.SignatureAlgorithm{jose.RS256})
	must.Succeed(t, err)
	var claims jwt.Claims
	must.Succeed(t, token.Claims(keys, &claims))
	must.Succeed(t, claims.Validate(jwt.Expected{
		Issuer: discovery.Issuer, Subject: "system:serviceaccount:default:default", AnyAudience: []string{audience},
	}))
	if discovery.Issuer != out.ServiceAccountIssuer || !strings.Contains(discovery.Issuer, s.IAM.Bucket) {
		t.Errorf("the issuer is %q, and the output %q", discovery.Issuer, out.ServiceAccountIssuer)
	}
}

// TestSoakIssuer changes the issuer of a running cluster. Its pods keep the tokens that they have.
func TestSoakIssuer(t *testing.T) {
	const issuer = "https://tokens.example.test"
	s := harness.SoakStack(t, "issuer", 1, 1)
	s.Up(t)
	accounts := s.Client(t).CoreV1().ServiceAccounts(harness.Namespace)
	old, err := accounts.CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must.Succeed(t, err)

	s.MustRefuse(t, func() { s.ServiceAccounts.Issuer = issuer }, harness.UpArgs(), "would reject the tokens of the new issuer "+issuer)
	s.ServiceAccounts.AlsoAccept = []string{issuer}
	s.Up(t)
	s.ServiceAccounts = spec.ServiceAccounts{Issuer: issuer}
	s.Up(t)
	s.MustBeWhole(t)

	review, err := s.Client(t).AuthenticationV1().TokenReviews().Create(t.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: old.Status.Token}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	if !review.Status.Authenticated {
		t.Errorf("a token from before is refused: %s", review.Status.Error)
	}
	fresh, err := accounts.CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must.Succeed(t, err)
	token, err := jwt.ParseSigned(fresh.Status.Token, []jose.SignatureAlgorithm{jose.RS256})
	must.Succeed(t, err)
	var claims jwt.Claims
	must.Succeed(t, token.UnsafeClaimsWithoutVerification(&claims))
	if claims.Issuer != issuer {
		t.Errorf("a new token is from %q", claims.Issuer)
	}
	s.Destroy(t)
}
