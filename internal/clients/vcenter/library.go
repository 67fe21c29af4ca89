package vcenter

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"
	vapi "github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/clients/ova"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// readLibraryItem describes a content library item, which the plugin does not check before it deploys one.
func (p *zonePool) readLibraryItem(ctx context.Context, name string) (read image, err error) {
	api, err := p.owner.connectREST(ctx, p.client)
	if err != nil {
		return read, err
	}
	item, err := findItem(ctx, library.NewManager(api), name)
	switch {
	case err != nil:
	case item.Type == library.ItemTypeOVF:
		var descriptor []byte
		descriptor, err = downloadDescriptor(ctx, library.NewManager(api), item)
		if err == nil {
			read, err = describeOVF(descriptor)
		}
	case item.Type == library.ItemTypeVMTX:
		read, err = p.readLibraryTemplate(ctx, api, item)
	default:
		err = spec.Problem{Message: "is an item of the type " + item.Type, Remedy: "name an OVF template or a VM template"}
	}
	if rest.IsStatusError(err, http.StatusForbidden) {
		err = spec.Problem{
			Message: "the account may not read it",
			Remedy:  "give it ContentLibrary.DownloadSession and ContentLibrary.ReadStorage as a global permission",
		}
	}
	read.UUID = item.ID
	read.Content = item.ContentVersion
	return read, err
}

func findItem(ctx context.Context, manager *library.Manager, name string) (library.Item, error) {
	libraryName, itemName, _ := strings.Cut(name, "/")
	libraries, err := manager.GetLibraries(ctx)
	if err != nil {
		return library.Item{}, err
	}
	found, err := pick("content library", libraryName, libraries, func(l library.Library) (string, string) { return l.ID, l.Name })
	if err != nil {
		return library.Item{}, err
	}
	items, err := manager.GetLibraryItems(ctx, found.ID)
	if err != nil {
		return library.Item{}, err
	}
	return pick("library item", itemName, items, func(i library.Item) (string, string) { return i.ID, i.Name })
}

// readLibraryTemplate reads the VM that such an item stands for.
func (p *zonePool) readLibraryTemplate(ctx context.Context, api *rest.Client, item library.Item) (image, error) {
	info, err := vapi.NewManager(api).GetLibraryTemplateInfo(ctx, item.ID)
	if err != nil {
		return image{}, err
	}
	vm := p.inventory.byID(info.VmTemplate)
	if vm == nil {
		return image{}, spec.Problem{Message: "is a VM template that the account cannot see in the inventory", Remedy: askAdministrator}
	}
	return p.readTemplate(ctx, vm)
}

func downloadDescriptor(ctx context.Context, manager *library.Manager, item library.Item) ([]byte, error) {
	session, err := manager.CreateLibraryItemDownloadSession(ctx, library.Session{LibraryItemID: item.ID})
	if err != nil {
		return nil, err
	}
	// One that cannot be deleted expires.
	defer func() { _ = manager.DeleteLibraryItemDownloadSession(ctx, session) }()
	files, err := manager.ListLibraryItemDownloadSessionFile(ctx, session)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(files, func(file library.DownloadFile) bool { return strings.EqualFold(path.Ext(file.Name), ".ovf") })
	if i < 0 {
		return nil, spec.Problem{Message: "holds no OVF descriptor", Remedy: "wait for its upload to end, or upload it again"}
	}
	file, err := manager.PrepareLibraryItemDownloadSessionFile(ctx, session, files[i].Name)
	for ; err == nil && file.Status != "PREPARED"; file, err = manager.GetLibraryItemDownloadSessionFile(ctx, session, files[i].Name) {
		if file.Status == "ERROR" {
			return nil, spec.Problem{
				Message: "vCenter cannot read its descriptor",
				Remedy:  "synchronise the library, or upload the item again",
			}
		}
		if err := wait.Pause(ctx, taskInterval); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	if file.DownloadEndpoint == nil {
		return nil, errors.New("vCenter does not say where the descriptor is")
	}
	address, err := url.Parse(file.DownloadEndpoint.URI)
	if err != nil {
		return nil, err
	}
	// vCenter gives its own idea of its name, which this machine may not know or trust.
	address.Host = manager.URL().Host
	body, _, err := manager.Download(ctx, address, &soap.DefaultDownload)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(io.LimitReader(body, ova.MaxDescriptor))
}
