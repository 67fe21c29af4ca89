// Package admin does what a vCenter's administrator would do before Slipway is run, through the REST API.
package admin

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Session is logged in to a simulator.
type Session struct {
	*vim25.Client
	t    *testing.T
	rest *rest.Client
}

// Login opens one.
func Login(t *testing.T, settings spec.VCenter) Session {
	t.Helper()
	user := url.UserPassword(settings.User, settings.Password)
	client, err := govmomi.NewClient(t.Context(), &url.URL{Scheme: "https", Host: settings.Server, Path: vim25.Path, User: user}, true)
	must.Succeed(t, err)
	s := Session{Client: client.Client, t: t, rest: rest.NewClient(client.Client)}
	if client.IsVC() {
		must.Succeed(t, s.rest.Login(t.Context(), user))
	}
	return s
}

// AddTags makes a category that allows one tag on an object of the kind, and returns the IDs of its tags.
func (s Session) AddTags(category, kind string, names ...string) (ids []string) {
	s.t.Helper()
	manager := tags.NewManager(s.rest)
	categoryID, err := manager.CreateCategory(s.t.Context(),
		&tags.Category{Name: category, Cardinality: "SINGLE", AssociableTypes: []string{kind}})
	must.Succeed(s.t, err)
	for _, name := range names {
		id, err := manager.CreateTag(s.t.Context(), &tags.Tag{Name: name, CategoryID: categoryID})
		must.Succeed(s.t, err)
		ids = append(ids, id)
	}
	return ids
}

// Tags returns, sorted, the names of those on an object.
func (s Session) Tags(on mo.Reference) (names []string) {
	s.t.Helper()
	attached, err := tags.NewManager(s.rest).GetAttachedTags(s.t.Context(), on)
	must.Succeed(s.t, err)
	for _, tag := range attached {
		names = append(names, tag.Name)
	}
	slices.Sort(names)
	return names
}

// AddItem makes a library with one item, which has the descriptor if there is one, and returns the item's ID.
func (s Session) AddItem(datastore types.ManagedObjectReference, libraryName, name, kind, descriptor string) string {
	s.t.Helper()
	ctx := s.t.Context()
	manager := library.NewManager(s.rest)
	libraryID, err := manager.CreateLibrary(ctx, library.Library{
		Name: libraryName, Type: "LOCAL", Storage: []library.StorageBacking{{DatastoreID: datastore.Value, Type: "DATASTORE"}},
	})
	must.Succeed(s.t, err)
	id, err := manager.CreateLibraryItem(ctx, library.Item{Name: name, Type: kind, LibraryID: libraryID})
	must.Succeed(s.t, err)
	if descriptor == "" {
		return id
	}
	session, err := manager.CreateLibraryItemUpdateSession(ctx, library.Session{LibraryItemID: id})
	must.Succeed(s.t, err)
	file, err := manager.AddLibraryItemFile(ctx,
		session, library.UpdateFile{Name: "node.ovf", SourceType: "PUSH", Size: int64(len(descriptor))})
	must.Succeed(s.t, err)
	address, err := url.Parse(file.UploadEndpoint.URI)
	must.Succeed(s.t, err)
	upload := soap.DefaultUpload
	upload.ContentLength = file.Size
	must.Succeed(s.t, s.rest.Upload(ctx, strings.NewReader(descriptor), address, &upload))
	must.Succeed(s.t, manager.CompleteLibraryItemUpdateSession(ctx, session))
	return id
}
