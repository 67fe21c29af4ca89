package spec

// Backups says where a cluster's backups are kept, and who can open them.
type Backups struct {
	// URL is a directory, or an S3-compatible bucket as s3://BUCKET/PREFIX.
	URL string `json:"url" change:"inPlace"`
	// Recipients are age public keys. The private key of any one of them opens a backup.
	Recipients []string `json:"recipients" change:"inPlace"`
	// Keep is how many backups stay.
	Keep int `json:"keep,omitempty" change:"inPlace"`
}
