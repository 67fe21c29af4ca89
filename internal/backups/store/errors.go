package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
)

const credentialSources = "backups.accessKey and backups.secretKey, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

type noCredentials struct{ cause error }

func (e noCredentials) Error() string {
	return "no credentials for the bucket were found; set " + credentialSources + " (" + e.cause.Error() + ")"
}

type explainedCredentials struct{ aws.CredentialsProvider }

func (c explainedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return found, noCredentials{err}
	}
	return found, nil
}

// explain takes the SDK's layers off an error, and adds a remedy where the cause is known.
func explain(err error) error {
	if missing, found := errors.AsType[noCredentials](err); found {
		return missing
	}
	if untrusted, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		return fmt.Errorf("%w; for a private CA, put its certificate in backups.ca, or name its file in AWS_CA_BUNDLE", untrusted)
	}
	if refusal, found := errors.AsType[smithy.APIError](err); found {
		return explainRefusal(refusal)
	}
	if unreachable, found := errors.AsType[*url.Error](err); found {
		return fmt.Errorf("the store does not answer: %w", unreachable.Err)
	}
	return err
}

func explainRefusal(refusal smithy.APIError) error {
	switch code := refusal.ErrorCode(); code {
	case "NoSuchKey", "NotFound":
		return fs.ErrNotExist
	case "NoSuchBucket":
		return errors.New("there is no such bucket; create it, or correct the URL")
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
		return fmt.Errorf("the store refuses the credentials (%s); check %s", code, credentialSources)
	case "AccessDenied", "Forbidden":
		return errors.New("access is denied; the credentials need s3:ListBucket, s3:GetObject, s3:PutObject and s3:DeleteObject there")
	case "PermanentRedirect", "MovedPermanently", "AuthorizationHeaderMalformed":
		return fmt.Errorf("the bucket is in another region (%s); add its own to the URL as region=NAME", refusal.ErrorMessage())
	case "RequestTimeTooSkewed":
		return errors.New("this machine's clock and the store's are too far apart; correct the one that is wrong")
	}
	return refusal
}
