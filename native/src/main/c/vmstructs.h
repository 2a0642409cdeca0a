// HotSpot's own structures, by the table that it exports for debuggers.
#pragma once

#include "tracker.h"

#pragma GCC visibility push(hidden)

// Each has the names that it has had. The first group is in every JDK from 8 on, and the second only in some.
#define COMMON_FIELDS(X)                                                \
  X(THREAD_ANCHOR, "JavaThread::_anchor")                               \
  X(THREAD_STACK_BASE, "JavaThread::_stack_base Thread::_stack_base")   \
  X(ANCHOR_SP, "JavaFrameAnchor::_last_Java_sp")                        \
  X(ANCHOR_PC, "JavaFrameAnchor::_last_Java_pc")                        \
  X(ANCHOR_FP, "JavaFrameAnchor::_last_Java_fp")                        \
  X(CALL_ANCHOR, "JavaCallWrapper::_anchor")                            \
  X(CALL_RETURN, "StubRoutines::_call_stub_return_address")             \
  X(HEAP_MEMORY, "CodeHeap::_memory")                                   \
  X(HEAP_MAP, "CodeHeap::_segmap")                                      \
  X(HEAP_SHIFT, "CodeHeap::_log2_segment_size")                         \
  X(SPACE_LOW, "VirtualSpace::_low")                                    \
  X(SPACE_HIGH, "VirtualSpace::_high")                                  \
  X(ARRAY_LENGTH, "GrowableArrayBase::_len GenericGrowableArray::_len") \
  X(ARRAY_DATA, "GrowableArray<int>::_data")                            \
  X(BLOB_NAME, "CodeBlob::_name")                                       \
  X(BLOB_FRAME_SIZE, "CodeBlob::_frame_size")                           \
  X(BLOB_DATA, "CodeBlob::_data_offset")                                \
  X(COMPILED_METHOD, "nmethod::_method CompiledMethod::_method")        \
  X(COMPILED_PCS, "nmethod::_scopes_pcs_offset")                        \
  X(COMPILED_ORIGINAL_PC, "nmethod::_orig_pc_offset")                   \
  X(PC_OFFSET, "PcDesc::_pc_offset")                                    \
  X(PC_SCOPE, "PcDesc::_scope_decode_offset")                           \
  X(METHOD_BODY, "Method::_constMethod")                                \
  X(BODY_POOL, "ConstMethod::_constants")                               \
  X(BODY_FLAGS, "ConstMethod::_flags ConstMethod::_flags._flags")       \
  X(BODY_CODE_SIZE, "ConstMethod::_code_size")                          \
  X(BODY_NAME, "ConstMethod::_name_index")                              \
  X(POOL_CLASS, "ConstantPool::_pool_holder")                           \
  X(CLASS_NAME, "Klass::_name")                                         \
  X(SYMBOL_LENGTH, "Symbol::_length")                                   \
  X(SYMBOL_TEXT, "Symbol::_body")
#define OTHER_FIELDS(X)                                            \
  X(ONLY_HEAP, "CodeCache::_heap")                                 \
  X(HEAPS, "CodeCache::_heaps")                                    \
  X(BLOB_CODE, "CodeBlob::_code_offset")                           \
  X(BLOB_CODE_ADDRESS, "CodeBlob::_code_begin")                    \
  X(BLOB_MUTABLE, "CodeBlob::_mutable_data")                       \
  X(BLOB_RELOCATIONS, "CodeBlob::_relocation_size")                \
  X(COMPILED_IMMUTABLE, "nmethod::_immutable_data")                \
  X(COMPILED_METADATA, "nmethod::_metadata_offset")                \
  X(COMPILED_SCOPES, "nmethod::_scopes_data_offset")               \
  X(COMPILED_SCOPES_ADDRESS, "CompiledMethod::_scopes_data_begin") \
  X(COMPILED_DEPENDENCIES, "nmethod::_dependencies_offset")        \
  X(COMPILER_ENVIRONMENT, "CompilerThread::_env")                  \
  X(ENVIRONMENT_TASK, "ciEnv::_task")                              \
  X(TASK_METHOD, "CompileTask::_method")                           \
  X(COUNTERS_START, "PerfMemory::_start")                          \
  X(COUNTERS_END, "PerfMemory::_top")                              \
  X(VM_RELEASE, "Abstract_VM_Version::_s_vm_release")              \
  X(VM_MAJOR, "Abstract_VM_Version::_vm_major_version")            \
  X(VM_THREAD_LIST, "Threads::_thread_list")                       \
  X(VM_COMMAND, "Arguments::_java_command")
#define VM_TYPES(X) X(JavaThread) X(HeapBlock) X(PcDesc) X(ConstMethod) X(ConstantPool)

#define FIELD_ID(id, names) id,
#define TYPE_ID(name) TYPE_##name,
enum vm_field { COMMON_FIELDS(FIELD_ID) OTHER_FIELDS(FIELD_ID) VM_FIELDS };
enum vm_type { VM_TYPES(TYPE_ID) VM_TYPE_COUNT };

// Returns whether it has all the common fields, and all the types.
bool vm_load(void *library);
bool vm_has(enum vm_field field);
size_t vm_size(enum vm_type type);
unsigned vm_version(void);

// The base is 0 for a static field. Memory that cannot be read gives 0, as does a field that is missing.
uintptr_t vm_address(uintptr_t base, enum vm_field field);
uintptr_t vm_get(uintptr_t base, enum vm_field field);
uintptr_t vm_read(uintptr_t address, unsigned width);
bool vm_readable(uintptr_t address, size_t size);
void vm_forget_pages(void);

// methods.c
uint32_t vm_number(uintptr_t *at);
uintptr_t method_bytecodes(uintptr_t method, size_t *size);
bool method_add(struct stack *stack, uintptr_t method, int32_t bytecode);
void method_add_compiled(struct stack *stack, uintptr_t thread);

// javastack.c
void java_stack(struct stack *stack, uintptr_t thread);

#pragma GCC visibility pop
