#include "nvcc/tool_call.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "trace/trace.h"

#include <stdlib.h>

static const char FATBIN_PLACEHOLDER[] = "forge_placeholder.fatbin.c";
static const char STUB_PLACEHOLDER[] = "forge_placeholder.stub.c";

typedef enum { KEYED, KEYED_WITH_VALUE, NAMES_SOURCE, NAMES_FILE, BYPASSED } Treatment;

// `names` are separated by spaces. One that ends in '*' is a prefix.
typedef struct {
    StageKind kind;
    Treatment treatment;
    const char *names;
    FileRole role;
    const char *reason;
} FlagGroup;

// The first group that lists a flag wins. A flag that none lists bypasses the cache.
static const FlagGroup GROUPS[] = {
    // cudafe++ is cicc's front end, and takes the rest of its flags from that list.
    {STAGE_CUDAFE, NAMES_FILE, "--gen_c_file_name", FILE_OUTPUT, nullptr},
    {STAGE_CUDAFE, KEYED_WITH_VALUE, "--stub_file_name", 0, nullptr},
    {STAGE_CUDAFE, KEYED, "--parse_templates", 0, nullptr},

    {STAGE_CICC, NAMES_FILE, "-o", FILE_OUTPUT, nullptr},
    {STAGE_CICC, NAMES_FILE, "--stub_file_name", FILE_STUB, nullptr},
    {STAGE_CICC, NAMES_FILE, "--gen_c_file_name --gen_device_file_name", FILE_BY_PRODUCT, nullptr},
    {STAGE_CICC, NAMES_FILE, "--module_id_file_name", FILE_MODULE_ID, nullptr},
    {STAGE_CICC, NAMES_FILE, "--include_file_name", FILE_FATBIN_NAME, nullptr},
    {STAGE_CICC, BYPASSED, "-g --device-debug --debug_mode", 0, "device debug info (-G)"},
    {STAGE_CICC, BYPASSED, "-lto -olto", 0, "link-time optimisation (-dlto)"},
    {STAGE_CICC, BYPASSED, "-show-src", 0, "source text in PTX (-src-in-ptx)"},
    {STAGE_CICC, BYPASSED, "--device-syntax-only", 0, "-fdevice-syntax-only"},
    {STAGE_CICC, BYPASSED, "-inline-info", 0, "optimisation remarks (-opt-info)"},
    {STAGE_CICC, BYPASSED, "--emit-optix-ir", 0, "OptiX IR (-optix-ir)"},
    {STAGE_CICC, NAMES_SOURCE, "--orig_src_file_name --orig_src_path_name --frandom-seed", 0,
     nullptr},
    {STAGE_CICC, KEYED_WITH_VALUE,
     "-arch -maxreg -split-compile --diag_suppress "
     "--diag_warn --diag_warning --diag_error --diag_remark --pending_instantiations "
     "--context_limit",
     0, nullptr},
    {STAGE_CICC, KEYED,
     "--c++* --gnu_version=* --clang --clang_version=* --static-host-stub "
     "--device-hidden-visibility --display_error_number --allow_managed --extended-lambda "
     "--relaxed_constexpr --device-c --gen_module_id_file --unicode_source_kind=* --m64 -m64 "
     "--no-version-ident -ftz=* -prec_div=* -prec_sqrt=* -fmad=* -fast-math --gen_div_approx_ftz "
     "--gen_div_approx_no_ftz -tused -generate-line-info -extra-device-vectorization "
     "-kernel-params-are-restrict -w -Werror --promote_warnings --diag_suppress=* "
     "--diag_warn=* --diag_warning=* --diag_error=* --diag_remark=* --pending_instantiations=* "
     "--context_limit=* --unsigned_chars --unsigned_wchar_t --arm --aarch64 --no_exceptions "
     "--Wreorder --Werror=* -O0 -O1 -O2 -O3 --host-stub-linkage-explicit --Ofast-compile=* "
     "--no_host_device_initializer_list --no_host_device_move_forward --keep-device-functions "
     "--partial-link --brief_diagnostics -jump-table-density=*",
     0, nullptr},

    {STAGE_PTXAS, NAMES_FILE, "-o", FILE_OUTPUT, nullptr},
    {STAGE_PTXAS, BYPASSED, "-g --device-debug", 0, "device debug info (-G)"},
    {STAGE_PTXAS, KEYED,
     "-arch=* -m64 -v --verbose -w -O0 -O1 -O2 -O3 --opt-level=* -c --compile-only "
     "-maxrregcount=* --maxrregcount=* --generate-line-info -lineinfo --warning-as-error -Werror "
     "-dlcm=* -dscm=* --def-load-cache=* --def-store-cache=* -warn-spills --warn-on-spills "
     "-warn-lmem-usage --warn-on-local-memory-usage -warn-double-usage "
     "--warn-on-double-precision-use --register-usage-level=* --allow-expensive-optimizations=* "
     "--fmad=* -fmad=* -suppress-stack-size-warning --suppress-stack-size-warning "
     "--Ofast-compile=* -split-compile=* --split-compile=* -ewp -e=* --device-stack-protector=* "
     "-sanitize=*",
     0, nullptr},
    {STAGE_PTXAS, KEYED_WITH_VALUE, "--fmad -maxrregcount --maxrregcount", 0, nullptr},

    {STAGE_FATBINARY, NAMES_FILE, "--image=* --image3=*", FILE_INPUT, nullptr},
    {STAGE_FATBINARY, NAMES_FILE, "--embedded-fatbin=* --create=*", FILE_OUTPUT, nullptr},
    {STAGE_FATBINARY, BYPASSED, "-g", 0, "device debug info (-G)"},
    {STAGE_FATBINARY, KEYED,
     "-64 --cmdline=* --cicc-cmdline=* --ident=* --device-c -compress* --compress*", 0, nullptr},

    {STAGE_HOST, NAMES_FILE, "-o", FILE_OUTPUT, nullptr},
    {STAGE_HOST, BYPASSED, "-g*", 0, "host debug info (-g)"},
    {STAGE_HOST, BYPASSED, "-pg", 0, "profiling (-pg)"},
    {STAGE_HOST, BYPASSED, "-Wa,* -Wp,*", 0,
     "options for the assembler or preprocessor (-Wa, -Wp)"},
    {STAGE_HOST, KEYED_WITH_VALUE, "-x -D -U -I -isystem", 0, nullptr},
    {STAGE_HOST, KEYED,
     "-c -D* -U* -I* -isystem* -O* -W* -w -std=* -m* -pedantic -pthread -pipe -fPIC -fpic -fPIE "
     "-fpie -fvisibility* -frandom-seed=* -fopenmp -fexceptions -fno-exceptions -fno-rtti "
     "-ffunction-sections -fdata-sections -fno-strict-aliasing -fno-omit-frame-pointer -fno-plt "
     "-fstack-protector* -ffast-math -fno-math-errno -ffp-contract=* -fexcess-precision=* "
     "-ftemplate-* -fdiagnostics-color* -fmessage-length=* -ftree-vectorize -funroll-loops "
     "-ffile-prefix-map=* -fdebug-prefix-map=* -fmacro-prefix-map=* -fprofile-prefix-map=* "
     "-fwrapv -fno-strict-overflow -funsigned-char -fsigned-char -fstack-clash-protection "
     "-fcf-protection* -fno-semantic-interposition -fasynchronous-unwind-tables -fpermissive "
     "-fno-trapping-math -fno-finite-math-only -fno-common -fno-builtin* -fopenmp-simd --sysroot=*",
     0, nullptr},
};

// All that nvcc passes to a stage of its own accord is in the table.
static const char *const PASSED_BY[STAGE_KINDS] = {[STAGE_CUDAFE] = "-Xcudafe",
                                                   [STAGE_CICC] = "-Xcicc or -Xcudafe",
                                                   [STAGE_PTXAS] = "-Xptxas",
                                                   [STAGE_FATBINARY] = "-Xfatbin",
                                                   [STAGE_HOST] = "-Xcompiler"};

static bool lists(const char *names, const char *word) {
    for (const char *name = names; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        bool is_prefix = name[length - 1] == '*';
        if (strncmp(word, name, length - is_prefix) == 0 && (is_prefix || !word[length]))
            return true;
        name += length;
    }
    return false;
}

static const FlagGroup *group_of(StageKind kind, const char *word) {
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++)
        if (GROUPS[i].kind == kind && lists(GROUPS[i].names, word))
            return &GROUPS[i];
    return kind == STAGE_CUDAFE ? group_of(STAGE_CICC, word) : nullptr;
}

static void add_file(ToolCall *call, FileRole role, size_t word, size_t offset) {
    call->files =
        arena_grow(call->files, &call->file_capacity, call->file_count + 1, sizeof(ToolFile));
    call->files[call->file_count++] =
        (ToolFile){role, word, offset, call->words.items[word] + offset};
    hash_text(&call->flags, "file after", text_copy(call->words.items[word], offset));
}

// Returns how many words it took.
static size_t read_word(ToolCall *call, StageKind kind, size_t index) {
    const char *word = call->words.items[index], *next = call->words.items[index + 1];
    if (*word != '-' && *word != '@') {
        add_file(call, FILE_INPUT, index, 0);
        return 1;
    }
    const FlagGroup *group = group_of(kind, word);
    if (!group || group->treatment == BYPASSED) {
        call->bypass = group ? group->reason
                             : text_format("unknown flag %.*s (%s)", (int)strcspn(word, "="), word,
                                           PASSED_BY[kind]);
        return 1;
    }
    if (group->treatment == NAMES_FILE && strchr(word, '=')) {
        const char *field = strstr(word, ",file=");
        add_file(call, group->role, index,
                 (size_t)((field ? strchr(field, '=') : strchr(word, '=')) + 1 - word));
        return 1;
    }
    if (group->treatment != NAMES_SOURCE)
        hash_text(&call->flags, "flag", word);
    if (group->treatment == KEYED || !next)
        return 1;
    if (group->treatment == NAMES_FILE)
        add_file(call, group->role, index + 1, 0);
    else
        hash_text(group->treatment == NAMES_SOURCE ? &call->source : &call->flags, word, next);
    return 2;
}

static bool has_usual_files(const ToolCall *call, StageKind kind) {
    size_t counts[FILE_FATBIN_NAME + 1] = {};
    for (size_t i = 0; i < call->file_count; i++)
        counts[call->files[i].role]++;
    if (kind == STAGE_FATBINARY)
        return counts[FILE_INPUT] && counts[FILE_OUTPUT];
    // With no output, ptxas only checks the PTX. With no stub, cicc makes a PTX target.
    return counts[FILE_INPUT] == 1 && counts[FILE_OUTPUT] <= 1 &&
           (counts[FILE_OUTPUT] || kind == STAGE_PTXAS) &&
           (kind != STAGE_CICC || (counts[FILE_STUB] <= 1 && counts[FILE_MODULE_ID] == 1 &&
                                   counts[FILE_FATBIN_NAME] == 1));
}

ToolCall tool_call_parse(StageKind kind, Words words) {
    ToolCall call = {.words = words,
                     .has_line_info = words_have(words, "-generate-line-info"),
                     .writes_module_id = words_have(words, "--gen_module_id_file")};
    for (size_t index = 1; index < words.count && !call.bypass;)
        index += read_word(&call, kind, index);
    if (!call.bypass && !has_usual_files(&call, kind))
        call.bypass = "unknown inputs or outputs";
    return call;
}

const char *tool_call_path(const ToolCall *call, FileRole role) {
    for (size_t i = 0; i < call->file_count; i++)
        if (call->files[i].role == role)
            return call->files[i].path;
    return nullptr;
}

bool tool_call_reads(const ToolCall *call, FileRole role) {
    return role == FILE_INPUT || (role == FILE_MODULE_ID && !call->writes_module_id);
}

bool tool_call_makes(const ToolCall *call, FileRole role) {
    return !tool_call_reads(call, role) && role != FILE_FATBIN_NAME && role != FILE_BY_PRODUCT;
}

static ToolCall move(const ToolCall *call, const char *folder, bool keeps_names) {
    ToolCall moved = *call;
    moved.words = words_from(call->words.items);
    moved.files = arena_alloc(call->file_count * sizeof(ToolFile));
    for (size_t i = 0; i < call->file_count; i++) {
        ToolFile file = call->files[i];
        const char *extension = strrchr(path_name(file.path), '.');
        const char *name = keeps_names ? path_name(file.path)
                                       : text_format("file%zu%s", i, extension ? extension : "");
        file.path = file.role == FILE_FATBIN_NAME ? FATBIN_PLACEHOLDER
                    : *folder                     ? path_join(folder, name)
                                                  : name;
        moved.words.items[file.word] =
            text_format("%.*s%s", (int)file.offset, call->words.items[file.word], file.path);
        moved.files[i] = file;
    }
    return moved;
}

ToolCall tool_call_moved(const ToolCall *call, const char *folder) {
    return move(call, folder, false);
}

ToolCall tool_call_in(const ToolCall *call, const char *folder) {
    return move(call, folder, true);
}

static Bytes rename_in(Bytes stub, const char *old_name, const char *new_name) {
    return bytes_replace(stub, text_format("\"%s\"", old_name), text_format("\"%s\"", new_name));
}

bool tool_call_read_stub(const ToolCall *call, Bytes *stub) {
    const char *path = tool_call_path(call, FILE_STUB);
    *stub = (Bytes){};
    if (!path || !file_read(path, stub))
        return !path;
    *stub = stub_without_names(call, *stub);
    return true;
}

Bytes stub_without_names(const ToolCall *call, Bytes stub) {
    stub = rename_in(stub, tool_call_path(call, FILE_FATBIN_NAME), FATBIN_PLACEHOLDER);
    return rename_in(stub, tool_call_path(call, FILE_STUB), STUB_PLACEHOLDER);
}

Bytes stub_with_names(const ToolCall *call, Bytes stub) {
    stub = rename_in(stub, FATBIN_PLACEHOLDER, tool_call_path(call, FILE_FATBIN_NAME));
    return rename_in(stub, STUB_PLACEHOLDER, tool_call_path(call, FILE_STUB));
}

bool is_large_ptx(const char *path) {
    return path && text_ends(path, ".ptx") && file_size(path) >= MIB;
}

const char *tool_call_libdevice() {
    const char *folder = getenv("NVVMIR_LIBRARY_DIR");
    return path_join(folder ? folder : "", "libdevice.10.bc");
}

void tool_call_note_in_trace(const ToolCall *call) {
    trace_note(EVENT_PROGRAM, call->words.items[0]);
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        if (file->role == FILE_OUTPUT)
            trace_note(EVENT_WRITTEN, file->path);
        else if (file->role == FILE_MODULE_ID)
            trace_note(EVENT_PROGRAM, tool_call_libdevice());
    }
}
