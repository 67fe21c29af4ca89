package nlb

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"github.com/slipway/slipway/internal/clients/wait"
)

var (
	errGone          = errors.New("it no longer exists; run an update with --refresh to make it again")
	errNoCredentials = errors.New("no credentials for AWS")
)

// explained marks a failure to find credentials, which would otherwise pass for a fault of the network.
type explained struct{ source aws.CredentialsProvider }

func (e explained) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := e.source.Retrieve(ctx)
	if err == nil {
		return found, nil
	}
	if _, answered := errors.AsType[smithy.APIError](err); answered {
		return found, err
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// Its text can quote what the process printed.
		err = errors.New("the profile's credential_process failed")
	}
	return found, fmt.Errorf("%w: %w", errNoCredentials, err)
}

// explain words the failure of an action, and marks it final unless another attempt could succeed.
func explain(action string, g group, err error) error {
	if err == nil {
		return nil
	}
	action = "elasticloadbalancing:" + action
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if op, ok := errors.AsType[*smithy.OperationError](inner); ok && op.ServiceID == "STS" {
			action = "sts:" + op.OperationName
		}
	}
	worded := fmt.Errorf("target group %s: %s: %w", g.name, action, reason(action, err))
	if mayPass(err) {
		return worded
	}
	return wait.Final(worded)
}

func reason(action string, err error) error {
	answer, answered := errors.AsType[smithy.APIError](err)
	if !answered && errors.Is(err, errNoCredentials) {
		return fmt.Errorf("%w; sign in, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", err)
	} else if !answered {
		return err
	}
	switch code := answer.ErrorCode(); code {
	case "TargetGroupNotFound":
		return errGone
	case "AccessDenied", "AccessDeniedException", "UnauthorizedOperation":
		return fmt.Errorf("%s: %s; allow %s in IAM", code, answer.ErrorMessage(), action)
	case "ExpiredToken", "ExpiredTokenException":
		return fmt.Errorf("%s: the credentials have expired; renew them and run again", code)
	case "InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch", "IncompleteSignature", "InvalidSignatureException":
		// AWS's message can quote the signed request, with its token.
		return fmt.Errorf("%s: AWS does not accept the credentials; check the keys, the token and this computer's clock", code)
	case "ValidationError", "InvalidTarget":
		if action == "elasticloadbalancing:RegisterTargets" {
			return fmt.Errorf("%s: %s; a target must be in a subnet of the VPC, or else be a private address registered as outside it", code, answer.ErrorMessage())
		}
	}
	return fmt.Errorf("%s: %s", answer.ErrorCode(), answer.ErrorMessage())
}

func mayPass(err error) bool {
	if errors.Is(err, errNoCredentials) {
		return false
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return true
	}
	if _, cutShort := errors.AsType[*smithy.DeserializationError](err); cutShort {
		return true
	}
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}
