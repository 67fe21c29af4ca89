package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/slipway/slipway/internal/config/spec"
)

// An upload holds a few parts in memory, and has 10,000 at most.
const (
	partSize    = 8 << 20
	partsAtOnce = 3
)

type bucket struct {
	blobs  *blob.Bucket
	prefix string
}

func openBucket(ctx context.Context, location spec.BackupLocation, access spec.Backups) (*bucket, error) {
	settings, err := loadAWS(ctx, location, access)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = location.PathStyle
		if location.Endpoint != "" {
			o.BaseEndpoint = &location.Endpoint
		}
	})
	// AWS_ENDPOINT_URL may name another endpoint.
	if location.Endpoint == "" && strings.HasPrefix(strings.ToLower(aws.ToString(client.Options().BaseEndpoint)), "http:") {
		return nil, errors.New("AWS's settings here name an endpoint with plain HTTP; if that is meant, add it to the URL as ?endpoint=http://HOST")
	}
	blobs, err := s3blob.OpenBucket(ctx, client, location.Bucket, &s3blob.Options{RequestChecksumCalculation: settings.RequestChecksumCalculation})
	if err != nil {
		return nil, err
	}
	return &bucket{blobs: blobs, prefix: strings.TrimPrefix(location.Path+"/", "/")}, nil
}

func loadAWS(ctx context.Context, location spec.BackupLocation, access spec.Backups) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(location.Region),
		config.WithSharedConfigProfile(location.Profile),
		// The mode auto would ask the instance metadata service at once.
		config.WithDefaultsMode(aws.DefaultsModeStandard),
		// Many S3-compatible stores refuse the checksums that the SDK adds by default.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired),
	}
	if access.AccessKey != "" {
		// A key that was piped into `pulumi config set` may end in a newline.
		id, secret := strings.TrimSpace(access.AccessKey), strings.TrimSpace(string(access.SecretKey))
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, "")))
	}
	if access.CA != "" {
		options = append(options, config.WithCustomCABundle(strings.NewReader(access.CA)))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, err
	}
	switch {
	// The region of an AWS account says nothing of another store, and this is the one that those answer to by default.
	case location.Region == "" && location.Endpoint != "":
		settings.Region = "us-east-1"
	case settings.Region == "":
		return aws.Config{}, errors.New("the bucket's region is not known; add it to the URL, as in ?region=eu-west-1, " +
			"or add ?endpoint=https://HOST for a store other than AWS's")
	}
	settings.Credentials = explainedCredentials{settings.Credentials}
	return settings, nil
}

func (b *bucket) list(ctx context.Context) ([]Object, error) {
	var objects []Object
	all := b.blobs.List(&blob.ListOptions{Prefix: b.prefix, Delimiter: "/"})
	for {
		o, err := all.Next(ctx)
		switch {
		// A broken connection wraps io.EOF too.
		case err == io.EOF: //nolint:errorlint
			return objects, nil
		case err != nil:
			return nil, explain(err)
		case !o.IsDir:
			objects = append(objects, Object{Name: strings.TrimPrefix(o.Key, b.prefix), Bytes: o.Size, Modified: o.ModTime})
		}
	}
}

func (b *bucket) read(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := b.blobs.NewReader(ctx, b.prefix+name, nil)
	if err != nil {
		return nil, explain(err)
	}
	return file, nil
}

func (b *bucket) write(ctx context.Context, name string, content func(io.Writer) error) error {
	// A failure reaches the uploader as one of reading, on which it has the store discard the parts that it has sent.
	from, to := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := content(to)
		if err != nil {
			to.CloseWithError(errContent)
		}
		written <- errors.Join(err, to.Close())
	}()
	options := &blob.WriterOptions{ContentType: "application/octet-stream", BufferSize: partSize, MaxConcurrency: partsAtOnce}
	uploaded := b.blobs.Upload(ctx, b.prefix+name, from, options)
	_ = from.Close()
	if err := <-written; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return explain(uploaded)
}

var errContent = errors.New("the content could not be made")

func (b *bucket) folder(name string) backend {
	return &bucket{blobs: b.blobs, prefix: b.prefix + name + "/"}
}

func (b *bucket) remove(ctx context.Context, name string) error {
	if err := explain(b.blobs.Delete(ctx, b.prefix+name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *bucket) signedURL(ctx context.Context, name string, life time.Duration) (string, error) {
	signed, err := b.blobs.SignedURL(ctx, b.prefix+name, &blob.SignedURLOptions{Expiry: life})
	return signed, explain(err)
}
