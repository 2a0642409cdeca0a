// Finds HotSpot's fields in its table, and reads them without trusting any pointer.
#include "vmstructs.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define FIELD_NAMES(id, names) " " names " ",
#define TYPE_NAME(name) #name,
#define ONE_MORE(id, names) +1  // NOLINT(bugprone-macro-parentheses): it is one term of a sum

enum { COMMON_COUNT = 0 COMMON_FIELDS(ONE_MORE), KNOWN_PAGES = 1024, OLDEST = 8 };

static struct field {
  uintptr_t place;  // an offset, or the address of a static
  unsigned width;   // 0 if this JVM lacks it
} fields[VM_FIELDS];
static size_t sizes[VM_TYPE_COUNT];
static uintptr_t known_pages[KNOWN_PAGES];

static uintptr_t exported(void *library, const char *table, const char *part) {
  char name[64];
  snprintf(name, sizeof name, "gHotSpotVM%s%s", table, part);
  const uintptr_t *value = dlsym(library, name);
  return value == NULL ? 0 : *value;
}

static const char *text_at(uintptr_t address) { return *(const char *const *)address; }

static unsigned width_of(const char *type) {
  if (type == NULL || strchr(type, '*') != NULL || strstr(type, "address") != NULL) {
    return 8;
  }
  return strstr(type, "u2") != NULL || strstr(type, "short") != NULL || strstr(type, "16_t") != NULL ? 2 : 4;
}

static void load_fields(void *library) {
  static const char *const names[] = {COMMON_FIELDS(FIELD_NAMES) OTHER_FIELDS(FIELD_NAMES)};
  uintptr_t owner = exported(library, "StructEntry", "TypeNameOffset");
  uintptr_t field = exported(library, "StructEntry", "FieldNameOffset");
  uintptr_t type = exported(library, "StructEntry", "TypeStringOffset");
  uintptr_t is_static = exported(library, "StructEntry", "IsStaticOffset");
  uintptr_t offset = exported(library, "StructEntry", "OffsetOffset");
  uintptr_t address = exported(library, "StructEntry", "AddressOffset");
  uintptr_t stride = exported(library, "StructEntry", "ArrayStride");
  for (uintptr_t at = exported(library, "Structs", ""); at != 0 && text_at(at + owner) != NULL; at += stride) {
    char name[128];
    snprintf(name, sizeof name, " %s::%s ", text_at(at + owner), text_at(at + field));
    for (size_t i = 0; i < VM_FIELDS; i++) {
      if (strstr(names[i], name) != NULL) {
        uintptr_t place = at + (*(const int32_t *)(at + is_static) != 0 ? address : offset);
        fields[i] = (struct field){*(const uintptr_t *)place, width_of(text_at(at + type))};
      }
    }
  }
}

static void load_sizes(void *library) {
  static const char *const names[] = {VM_TYPES(TYPE_NAME)};
  uintptr_t name = exported(library, "TypeEntry", "TypeNameOffset");
  uintptr_t size = exported(library, "TypeEntry", "SizeOffset");
  uintptr_t stride = exported(library, "TypeEntry", "ArrayStride");
  for (uintptr_t at = exported(library, "Types", ""); at != 0 && text_at(at + name) != NULL; at += stride) {
    for (size_t i = 0; i < VM_TYPE_COUNT; i++) {
      sizes[i] = strcmp(names[i], text_at(at + name)) == 0 ? *(const size_t *)(at + size) : sizes[i];
    }
  }
}

bool vm_load(void *library) {
  load_fields(library);
  load_sizes(library);
  bool whole = true;
  for (size_t i = 0; i < COMMON_COUNT; i++) {
    whole &= fields[i].width != 0;
  }
  for (size_t i = 0; i < VM_TYPE_COUNT; i++) {
    whole &= sizes[i] != 0;
  }
  return whole;
}

bool vm_has(enum vm_field field) { return fields[field].width != 0; }
size_t vm_size(enum vm_type type) { return sizes[type]; }

// The VM of JDK 8 calls itself 25, so all JDKs that keep a linked list of threads, up to 12, count as 8.
unsigned vm_version(void) { return vm_has(VM_THREAD_LIST) ? OLDEST : (unsigned)vm_get(0, VM_MAJOR); }

// What a running frame refers to cannot be freed, so this only guards against a layout that is not what we take it for.
// The kernel is asked once a tick for each page.
bool vm_readable(uintptr_t address, size_t size) {
  if (address < PAGE || address > ADDRESS_BITS) {
    return false;
  }
  for (uintptr_t page = address / PAGE; page * PAGE < address + size; page++) {
    uintptr_t *known = &known_pages[(page ^ page >> 10) % KNOWN_PAGES];
    if (LOAD(*known) != page) {
      if (!readable(page * PAGE)) {
        return false;
      }
      STORE(*known, page);
    }
  }
  return true;
}

void vm_forget_pages(void) {
  for (size_t i = 0; i < KNOWN_PAGES; i++) {
    STORE(known_pages[i], 0);
  }
}

__attribute__((no_sanitize("address", "thread"))) uintptr_t vm_read(uintptr_t address, unsigned width) {
  if (width == 0 || (address & (width - 1)) != 0 || !vm_readable(address, width)) {
    return 0;
  }
  switch (width) {
    case 1:
      return *(const volatile uint8_t *)address;
    case 2:
      return *(const volatile uint16_t *)address;
    case 4:
      return *(const volatile uint32_t *)address;
    default:
      return *(const volatile uintptr_t *)address;
  }
}

uintptr_t vm_address(uintptr_t base, enum vm_field field) { return base + fields[field].place; }
uintptr_t vm_get(uintptr_t base, enum vm_field field) { return vm_read(vm_address(base, field), fields[field].width); }
