package payload

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:embed restore.sh
var restoreScript []byte

// Snapshot tells a guest where to get the snapshot that it restores. If no URL works, it asks for it through guestinfo.
type Snapshot struct {
	// TransferID is in all that the guest reports of it, and in each batch.
	TransferID string
	// Bytes and SHA256, in hex, are those of the plain snapshot.
	Bytes  int64
	SHA256 string
	// Password opens what the URLs serve.
	Password string
	// BucketURL and ProviderURL may be empty. BucketCA is a PEM certificate to trust in place of the system's.
	BucketURL, BucketCA, ProviderURL string
}

func (s *Snapshot) script() []byte {
	if s == nil {
		return nil
	}
	return restoreScript
}

// files has each URL in a configuration of curl's, which keeps it off the command line.
func (s *Snapshot) files() []file {
	files := []file{
		secret("snapshot-transfer", s.TransferID),
		secret("snapshot-bytes", strconv.FormatInt(s.Bytes, 10)),
		secret("snapshot-sha256", s.SHA256),
		secret("snapshot-password", s.Password+"\n"),
	}
	if s.BucketURL != "" {
		options := curlOption("url", s.BucketURL)
		if s.BucketCA != "" {
			options += curlOption("cacert", "bucket-ca.pem")
			files = append(files, secret("bucket-ca.pem", s.BucketCA+"\n"))
		}
		files = append(files, secret("bucket.curl", options))
	}
	if s.ProviderURL != "" {
		files = append(files, secret("provider.curl", curlOption("url", s.ProviderURL)+curlOption("noproxy", "*")))
	}
	return files
}

var inCurlQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

func curlOption(name, value string) string {
	return name + ` = "` + inCurlQuotes.Replace(value) + "\"\n"
}
