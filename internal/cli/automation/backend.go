package automation

import (
	"os/user"
	"path/filepath"
	"strings"
)

// backendDir reads a URL as Pulumi does.
func backendDir(url string) (string, bool) {
	dir, isFile := strings.CutPrefix(url, "file://")
	dir, _, _ = strings.Cut(dir, "?")
	if rest, atHome := strings.CutPrefix(dir, "~"); atHome {
		me, err := user.Current()
		if err != nil {
			return "", false
		}
		return filepath.Join(me.HomeDir, rest), isFile
	}
	if drive := strings.TrimPrefix(dir, "/"); filepath.VolumeName(drive) != "" {
		dir = drive
	}
	return dir, isFile
}

// anchored keeps a relative file backend where it is, although Pulumi runs elsewhere.
func anchored(url string) string {
	dir, isFile := backendDir(url)
	absolute, err := filepath.Abs(dir)
	if !isFile || filepath.IsAbs(dir) || err != nil {
		return url
	}
	if _, query, has := strings.Cut(url, "?"); has {
		return "file://" + filepath.ToSlash(absolute) + "?" + query
	}
	return "file://" + filepath.ToSlash(absolute)
}
