package spec

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// BackupLocation is a directory or a place in a bucket.
type BackupLocation struct {
	// Path is a path on this machine, or a key in Bucket, with no slash at either end.
	Path   string
	Bucket string
	// Endpoint is the URL of a store other than AWS's. It is empty for AWS, like Region and Profile where they are not stated.
	Endpoint, Region, Profile string
	// PathStyle names the bucket in a request's path, and not in its host.
	PathStyle bool
}

// IsBucket is false for a path on this machine.
func (l BackupLocation) IsBucket() bool { return l.Bucket != "" }

// String is a form that ParseBackupURL reads.
func (l BackupLocation) String() string {
	if !l.IsBucket() {
		return l.Path
	}
	query := url.Values{}
	for key, value := range map[string]string{"endpoint": l.Endpoint, "region": l.Region, "profile": l.Profile} {
		if value != "" {
			query.Set(key, value)
		}
	}
	if l.PathStyle != (l.Endpoint != "") {
		query.Set("use_path_style", strconv.FormatBool(l.PathStyle))
	}
	// A query may hold colons and slashes, and people read this.
	readable := strings.NewReplacer("%3A", ":", "%2F", "/").Replace(query.Encode())
	return (&url.URL{Scheme: "s3", Host: l.Bucket, Path: l.Path, RawQuery: readable}).String()
}

const (
	backupURLRemedy  = "write a directory's path, or s3://BUCKET/PREFIX, with ?endpoint=https://HOST for a store other than AWS's"
	credentialRemedy = "take it out, and use backups.accessKey and backups.secretKey, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
)

var (
	// A scheme has two letters or more, since C: is a drive.
	schemeForm = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):[/\\]`)
	bucketForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$`)
	secretWord = regexp.MustCompile(`(?i)key|secret|token|password|credential|signature`)
	drivePath  = regexp.MustCompile(`^/[A-Za-z]:/`)
)

// ParseBackupURL reads a path, a file:// URL or an s3:// URL. Its errors never show the text, which may hold a credential.
func ParseBackupURL(text string) (BackupLocation, error) {
	text = strings.TrimSpace(text)
	scheme := schemeForm.FindStringSubmatch(text)
	switch {
	case text == "":
		return BackupLocation{}, mistake("is required", backupURLRemedy)
	case scheme == nil:
		return backupPath(text)
	case strings.EqualFold(scheme[1], "s3"):
		return backupBucket(text)
	case strings.EqualFold(scheme[1], "file"):
		return backupFileURL(text)
	}
	return BackupLocation{}, mistake("has the scheme "+strings.ToLower(scheme[1])+", and only s3 and file are known", backupURLRemedy)
}

func backupPath(path string) (BackupLocation, error) {
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		return BackupLocation{}, mistake("starts with "+path[:1]+", which only a shell expands", "write the whole path")
	}
	return BackupLocation{Path: path}, nil
}

func backupFileURL(text string) (BackupLocation, error) {
	u, err := url.Parse(text)
	if err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "" || u.Path == "" {
		return BackupLocation{}, mistake("is not the URL of a directory", "write the path alone, without file://")
	}
	switch u.Host {
	case "", "localhost":
		if drivePath.MatchString(u.Path) {
			return backupPath(filepath.FromSlash(u.Path[1:]))
		}
		return backupPath(u.Path)
	case ".", "..", "~":
		return backupPath(u.Host + u.Path)
	}
	return BackupLocation{}, mistake("has two slashes after file:, so it names a host", "write the path alone, without file://")
}

func backupBucket(text string) (BackupLocation, error) {
	// A secret key may hold a slash, which would make the rest of it a path.
	if place, _, _ := strings.Cut(text, "?"); strings.Contains(place, "@") {
		return BackupLocation{}, mistake("holds a credential, which would show in plans and logs", credentialRemedy)
	}
	u, err := url.Parse(text)
	if err != nil || !bucketForm.MatchString(u.Host) || u.Fragment != "" {
		return BackupLocation{}, mistake("names no bucket", backupURLRemedy)
	}
	l := BackupLocation{Bucket: u.Host, Path: strings.Trim(u.Path, "/")}
	isOdd := func(part string) bool { return part == "" || part == "." || part == ".." }
	if l.Path != "" && slices.ContainsFunc(strings.Split(l.Path, "/"), isOdd) {
		return BackupLocation{}, mistake("has //, . or .. in its prefix, which stores read differently", "write the prefix without them")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return BackupLocation{}, mistake("has parameters that cannot be read", "write them as ?endpoint=https://HOST&region=NAME")
	}
	return l.withParameters(query)
}

func (l BackupLocation) withParameters(query url.Values) (_ BackupLocation, err error) {
	// A store on premises seldom has a name in DNS for each bucket.
	l.PathStyle = query.Has("endpoint")
	for _, key := range slices.Sorted(maps.Keys(query)) {
		value := query.Get(key)
		switch {
		case secretWord.MatchString(key):
			err = mistake("holds a credential, which would show in plans and logs", credentialRemedy)
		case len(query[key]) > 1:
			err = mistake("has the parameter "+quote(key)+" twice", "keep one")
		case key == "endpoint":
			l.Endpoint, err = backupEndpoint(value)
		case key == "region":
			l.Region = value
		case key == "profile":
			l.Profile = value
		// The second is the spelling in the URLs of Pulumi's backends.
		case key == "use_path_style" || key == "s3ForcePathStyle":
			l.PathStyle = value == "true"
			if value != "true" && value != "false" {
				err = mistake("has a "+key+" that is neither true nor false", "write one of them")
			}
		default:
			err = mistake("has the unknown parameter "+quote(key),
				"use endpoint, region, profile or use_path_style; for plain HTTP, start the endpoint with http://")
		}
		if err != nil {
			return BackupLocation{}, err
		}
	}
	return l, nil
}

func backupEndpoint(text string) (string, error) {
	if strings.Contains(text, "@") {
		return "", mistake("holds a credential, which would show in plans and logs", credentialRemedy)
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || strings.ContainsAny(text, "?#") {
		return "", mistake("has an endpoint that is not a server's URL", "write it as ?endpoint=https://HOST or ?endpoint=https://HOST:PORT")
	}
	return strings.TrimRight(u.String(), "/"), nil
}
