package backupstest

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const (
	region     = "us-east-1"
	dateLayout = "20060102T150405Z"
)

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/[^,]+, SignedHeaders=([^,]+), Signature=\w+$`)

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	code := b.refusal(r)
	if code == "" {
		b.s3.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(http.StatusForbidden)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
}

// refusal is S3's code for a request that it would not serve.
func (b *Bucket) refusal(r *http.Request) string {
	for name := range r.Header {
		if strings.Contains(name, "Checksum") || name == "X-Amz-Trailer" {
			return "NotImplemented"
		}
	}
	switch {
	case b.Refuse != nil && b.Refuse(r):
		return "AccessDenied"
	case r.URL.Query().Has("X-Amz-Signature"):
		return b.checkSignedURL(r)
	}
	return b.checkSignedHeaders(r)
}

func (b *Bucket) checkSignedHeaders(r *http.Request) string {
	stated := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse(dateLayout, r.Header.Get("X-Amz-Date"))
	switch {
	case stated == nil || err != nil:
		return "AccessDenied"
	case stated[1] != b.AccessKey:
		return "InvalidAccessKeyId"
	}
	again := signedPart(r, stated[2])
	err = signer().SignHTTP(r.Context(), b.credentials(), again, r.Header.Get("X-Amz-Content-Sha256"), "s3", region, at)
	if err != nil || again.Header.Get("Authorization") != stated[0] {
		return "SignatureDoesNotMatch"
	}
	return ""
}

func (b *Bucket) checkSignedURL(r *http.Request) string {
	query := r.URL.Query()
	at, badDate := time.Parse(dateLayout, query.Get("X-Amz-Date"))
	seconds, badLife := strconv.Atoi(query.Get("X-Amz-Expires"))
	life := time.Duration(seconds) * time.Second
	switch {
	case badDate != nil || badLife != nil || life > 7*24*time.Hour || time.Since(at) > life:
		return "AccessDenied"
	case !strings.HasPrefix(query.Get("X-Amz-Credential"), b.AccessKey+"/"):
		return "InvalidAccessKeyId"
	}
	stated := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	again := signedPart(r, query.Get("X-Amz-SignedHeaders"))
	again.URL.RawQuery = query.Encode()
	signed, _, err := signer().PresignHTTP(r.Context(), b.credentials(), again, "UNSIGNED-PAYLOAD", "s3", region, at)
	if err != nil || !strings.HasSuffix(signed, "&X-Amz-Signature="+stated) {
		return "SignatureDoesNotMatch"
	}
	return ""
}

// signedPart is the request with only the headers that its signature covers.
func signedPart(r *http.Request, headers string) *http.Request {
	part := r.Clone(r.Context())
	part.URL.Host, part.Header, part.ContentLength = r.Host, http.Header{}, 0
	for name := range strings.SplitSeq(headers, ";") {
		switch name {
		case "host":
		case "content-length":
			part.ContentLength = r.ContentLength
		default:
			part.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	return part
}

func (b *Bucket) credentials() aws.Credentials {
	return aws.Credentials{AccessKeyID: b.AccessKey, SecretAccessKey: b.SecretKey}
}

func signer() *v4.Signer {
	return v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
}
