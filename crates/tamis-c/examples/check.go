// Check prints those of its arguments that may be in a filter.
//
//	go run check.go denied.tamis ads.example news.example
package main

// #cgo pkg-config: tamis
// #include <stdlib.h>
// #include <tamis.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"
)

// call keeps the goroutine on one thread, because each thread has its own last error and warnings.
func call(body func() C.tamis_status) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if body() != C.TAMIS_OK {
		return errors.New(C.GoString(C.tamis_last_error()))
	}
	for warning := C.tamis_next_warning(); warning != nil; warning = C.tamis_next_warning() {
		fmt.Fprintln(os.Stderr, "warning:", C.GoString(warning))
	}
	return nil
}

func check(path string, keys []string) error {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	var filter *C.tamis_filter
	if err := call(func() C.tamis_status { return C.tamis_filter_load(cPath, &filter) }); err != nil {
		return err
	}
	defer C.tamis_filter_free(filter)

	for _, key := range keys {
		text, size := (*C.char)(unsafe.Pointer(unsafe.StringData(key))), C.size_t(len(key))
		var maybe C.bool
		err := call(func() C.tamis_status {
			return C.tamis_filter_contains_text(filter, text, size, &maybe)
		})
		if err != nil {
			return err
		}
		if maybe {
			fmt.Println(key)
		}
	}
	return nil
}

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: check FILE [KEY...]")
		os.Exit(2)
	}
	if err := check(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
