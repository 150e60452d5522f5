/* ferry-clang [KERNEL...] -- FLAG... FILE
 *
 * A KERNEL is a name without namespaces or template arguments. With none, it exports every kernel
 * that is not from a system header. Errors in the source are part of the output. With no
 * arguments, it prints Clang's version. */
#include "program/exporter/exporter.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>

#include <set>

namespace ferry
{

constexpr int format_version = 1;

/* nvcc takes `Vector<T>::load<4>(p)` without the keyword `template`. Where Clang has missed that,
 * the source is parsed again, and the keyword is put among the tokens. */
class TemplateKeywords
{
  public:
    bool has_grown = false;

    void note(const Diagnostic &about, StringRef message)
    {
        const SourceManager &sources = about.getSourceManager();
        SourceLocation name;
        if (about.getID() == diag::err_template_kw_missing ||
            about.getID() == diag::err_missing_dependent_template_keyword) {
            name = find_quoted(sources, sources.getSpellingLoc(about.getLocation()), message);
        } else if (about.getID() == diag::err_ovl_unresolvable && about.getNumRanges()) {
            name = sources.getSpellingLoc(about.getRange(0).getEnd());
        }
        if (name.isValid() && next_token(sources, name).is(tok::less)) {
            has_grown |= names.insert(key(sources, name)).second;
        }
    }

    void insert_after(const Token &token, Preprocessor &preprocessor) const
    {
        if (names.empty() || !token.isOneOf(tok::coloncolon, tok::period, tok::arrow)) {
            return;
        }
        const SourceManager &sources = preprocessor.getSourceManager();
        Token next = next_token(sources, sources.getSpellingLoc(token.getLocation()));
        if (next.is(tok::raw_identifier) && names.count(key(sources, next.getLocation()))) {
            auto keyword = std::make_unique<Token[]>(1);
            keyword[0] = token;
            keyword[0].setKind(tok::kw_template);
            keyword[0].setIdentifierInfo(preprocessor.getIdentifierInfo("template"));
            preprocessor.EnterTokenStream(std::move(keyword), 1, true, true);
        }
    }

  private:
    using Key = std::pair<std::string, unsigned>;

    static Token next_token(const SourceManager &sources, SourceLocation place)
    {
        LangOptions language;
        language.CPlusPlus = true;
        Token token;
        token.startToken();
        auto found = Lexer::findNextToken(place, sources, language);
        return found ? *found : token;
    }

    /* The message quotes the name, and its place may be that of the scopes before it. */
    static SourceLocation find_quoted(const SourceManager &sources, SourceLocation place,
                                      StringRef message)
    {
        for (Token token;
             place.isValid() && !Lexer::getRawToken(place, token, sources, LangOptions()) &&
             !token.isOneOf(tok::semi, tok::eof);
             place = next_token(sources, place).getLocation()) {
            if (token.is(tok::raw_identifier) &&
                (message.contains("'" + token.getRawIdentifier().str() + "'") ||
                 message.contains("::" + token.getRawIdentifier().str() + "'"))) {
                return place;
            }
        }
        return {};
    }

    static Key key(const SourceManager &sources, SourceLocation place)
    {
        return {sources.getFilename(place).str(), sources.getFileOffset(place)};
    }

    std::set<Key> names;
};

/* What is gathered while the source is parsed. */
struct Parse : DiagnosticConsumer, CommentHandler {
    std::vector<std::string> kernels;
    std::vector<Error> errors;
    std::vector<std::string> missing;
    std::map<FileID, json::Array> comments;
    TemplateKeywords keywords;
    bool is_written = false;

    void restart()
    {
        errors.clear();
        missing.clear();
        comments.clear();
        keywords.has_grown = false;
    }

    void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &about) override
    {
        if (level < DiagnosticsEngine::Error) {
            return;
        }
        SmallString<256> text;
        about.FormatDiagnostic(text);
        Error error{{}, "error: " + text.str().str()};
        if (about.hasSourceManager() && about.getLocation().isValid()) {
            keywords.note(about, text);
            const SourceManager &sources = about.getSourceManager();
            error.place = sources.getExpansionLoc(about.getLocation());
            error.message = error.place.printToString(sources) + ": " + error.message;
        }
        errors.push_back(error);
    }

    bool HandleComment(Preprocessor &preprocessor, SourceRange range) override
    {
        const SourceManager &sources = preprocessor.getSourceManager();
        if (!sources.isInSystemHeader(range.getBegin())) {
            comments[sources.getFileID(range.getBegin())].push_back(json::Array{
                sources.getFileOffset(range.getBegin()), sources.getFileOffset(range.getEnd())});
        }
        return false;
    }
};

/* The program's files must take this compiler for nvcc, and CUDA's headers must know it for Clang,
 * or they would use nvcc's extensions. So each sees only the macros that name its own. */
class Includes : public PPCallbacks
{
  public:
    Includes(Preprocessor &preprocessor, Parse &parse) : preprocessor(preprocessor), parse(parse)
    {
    }

  private:
    void FileChanged(SourceLocation place, FileChangeReason, SrcMgr::CharacteristicKind kind,
                     FileID) override
    {
        const SourceManager &sources = preprocessor.getSourceManager();
        in_system = SrcMgr::isSystem(kind);
        if (sources.isWrittenInBuiltinFile(place) || sources.isWrittenInCommandLineFile(place)) {
            return;
        }
        for (const char *name :
             {"__NVCC__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__", "__CUDACC_VER_BUILD__"}) {
            show(name, !in_system, place);
        }
        for (const char *name : {"__clang__", "__clang_major__", "__clang_minor__", "__llvm__",
                                 "__CUDA__", "__PTX__", "__NVPTX__"}) {
            show(name, in_system, place);
        }
    }

    void show(const char *name, bool is_shown, SourceLocation place)
    {
        IdentifierInfo *identifier = preprocessor.getIdentifierInfo(name);
        MacroInfo *present = preprocessor.getMacroInfo(identifier);
        if (present && !is_shown) {
            hidden[identifier] = present;
            preprocessor.appendMacroDirective(identifier,
                                              new (preprocessor.getPreprocessorAllocator())
                                                  UndefMacroDirective(place));
        } else if (!present && is_shown && hidden.count(identifier)) {
            preprocessor.appendDefMacroDirective(identifier, hidden[identifier], place);
        }
    }

    /* A header that only host code needs, such as mpi.h, should not end the parse. */
    bool FileNotFound(StringRef name) override
    {
        if (!in_system) {
            parse.missing.push_back(name.str());
        }
        return true;
    }

    Preprocessor &preprocessor;
    Parse &parse;
    std::map<const IdentifierInfo *, MacroInfo *> hidden;
    bool in_system = false;
};

class Writer : public ASTConsumer
{
  public:
    Writer(Parse &parse, const Macros &macros) : parse(parse), macros(macros)
    {
    }

  private:
    void consider(const FunctionDecl *function, bool is_system)
    {
        bool is_wanted = parse.kernels.empty()
                             ? !is_system
                             : llvm::is_contained(parse.kernels, function->getNameAsString());
        /* With -rdc, another file's kernel may call it. */
        bool is_exported = !is_system && function->hasAttr<CUDADeviceAttr>() &&
                           function->isExternallyVisible() && !function->isInlined() &&
                           function->isThisDeclarationADefinition();
        if (!function->isTemplated() &&
            (function->hasAttr<CUDAGlobalAttr>() ? is_wanted : is_exported)) {
            roots.push_back(function);
        }
    }

    void search(const DeclContext *scope, const SourceManager &sources)
    {
        for (const Decl *decl : scope->decls()) {
            bool is_system = sources.isInSystemHeader(decl->getLocation());
            if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl)) {
                search(cast<DeclContext>(decl), sources);
            } else if (auto *record = dyn_cast<ClassTemplateDecl>(decl)) {
                search(record->getTemplatedDecl(), sources);
            } else if (auto *generic = dyn_cast<FunctionTemplateDecl>(decl)) {
                for (const FunctionDecl *instance : generic->specializations()) {
                    if (instance->isDefined() || instance->isUsed()) {
                        consider(instance, is_system);
                    }
                }
            } else if (auto *function = dyn_cast<FunctionDecl>(decl)) {
                consider(function, is_system);
            } else if (auto *variable = dyn_cast<VarDecl>(decl)) {
                if (!is_system && variable->isExternallyVisible() && !variable->isTemplated() &&
                    variable->isThisDeclarationADefinition() && !variable->isConstexpr() &&
                    (variable->hasAttr<CUDADeviceAttr>() ||
                     variable->hasAttr<CUDAConstantAttr>())) {
                    roots.push_back(variable);
                }
            }
            const FunctionDecl *function = decl->getAsFunction();
            if (!parse.errors.empty() && function && function->doesThisDeclarationHaveABody() &&
                function->getBody()) {
                CharSourceRange body =
                    sources.getExpansionRange(function->getBody()->getSourceRange());
                for (Error &error : parse.errors) {
                    error.in_function |=
                        error.place.isValid() && body.isValid() &&
                        sources.isPointWithin(error.place, body.getBegin(), body.getEnd());
                }
            }
        }
    }

    // nvcc lets these be __shared__, and runs neither constructor nor destructor. Clang allows that
    // only if both are trivial.
    void HandleTagDeclDefinition(TagDecl *tag) override
    {
        const auto *record = dyn_cast<CXXRecordDecl>(tag);
        StringRef name = record && record->getIdentifier() ? record->getName() : "";
        if ((name != "barrier" && name != "pipeline_shared_state") ||
            !StringRef(record->getQualifiedNameAsString()).starts_with("cuda::")) {
            return;
        }
        for (CXXMethodDecl *method : record->methods()) {
            const auto *constructor = dyn_cast<CXXConstructorDecl>(method);
            if (constructor ? constructor->isDefaultConstructor()
                            : isa<CXXDestructorDecl>(method)) {
                method->setTrivial(true);
            }
        }
    }

    void HandleTranslationUnit(ASTContext &context) override
    {
        if (parse.keywords.has_grown) {
            return;
        }
        const SourceManager &sources = context.getSourceManager();
        search(context.getTranslationUnitDecl(), sources);
        Exporter exporter(context, macros, parse.errors);
        json::Array ids, files, errors, items;
        for (const NamedDecl *root : roots) {
            ids.push_back(exporter.root(root));
        }
        for (FileID file : exporter.files) {
            StringRef path =
                sources.getFileManager().getCanonicalName(*sources.getFileEntryRefForID(file));
            files.push_back(
                json::Object{{"path", path}, {"comments", std::move(parse.comments[file])}});
        }
        for (const Error &error : parse.errors) {
            errors.push_back(
                json::Object{{"message", error.message}, {"in_function", error.in_function}});
        }
        for (json::Object &item : exporter.items) {
            items.push_back(std::move(item));
        }
        llvm::outs() << json::Value(json::Object{{"version", format_version},
                                                 {"roots", std::move(ids)},
                                                 {"files", std::move(files)},
                                                 {"errors", std::move(errors)},
                                                 {"missing", json::Array(parse.missing)},
                                                 {"items", std::move(items)}});
        parse.is_written = true;
    }

    Parse &parse;
    const Macros &macros;
    std::vector<const NamedDecl *> roots;
};

class Action : public ASTFrontendAction
{
  public:
    explicit Action(Parse &parse) : parse(parse)
    {
    }

  private:
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override
    {
        Preprocessor &preprocessor = compiler.getPreprocessor();
        auto owned = std::make_unique<Macros>(preprocessor);
        Macros *macros = owned.get();
        preprocessor.addPPCallbacks(std::move(owned));
        preprocessor.addPPCallbacks(std::make_unique<Includes>(preprocessor, parse));
        preprocessor.setTokenWatcher([this, macros, &preprocessor](const Token &token) {
            macros->watch(token);
            parse.keywords.insert_after(token, preprocessor);
        });
        preprocessor.addCommentHandler(&parse);
        return std::make_unique<Writer>(parse, *macros);
    }

    Parse &parse;
};

} // namespace ferry

int main(int argc, char **argv)
{
    char **end = argv + argc;
    char **flags = std::find(argv + 1, end, llvm::StringRef("--"));
    if (flags == end) {
        bool is_whole = llvm::sys::fs::exists(FERRY_CLANG_RESOURCES "/include/stddef.h");
        llvm::outs() << "Clang " CLANG_VERSION_STRING
                     << (is_whole ? "\n" : " lacks its headers in " FERRY_CLANG_RESOURCES "\n");
        return is_whole ? 0 : 1;
    }
    ferry::Parse parse;
    parse.kernels.assign(argv + 1, flags);
    /* Clang looks for the C++ library beside itself too, which is where conda has it. */
    std::vector<std::string> command{FERRY_CLANG_PREFIX "/bin/clang++", "-fsyntax-only",
                                     "-resource-dir=" FERRY_CLANG_RESOURCES};
    command.insert(command.end(), flags + 1, end);
    auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
    do {
        parse.restart();
        clang::tooling::ToolInvocation invocation(command, std::make_unique<ferry::Action>(parse),
                                                  files.get());
        invocation.setDiagnosticConsumer(&parse);
        invocation.run();
    } while (parse.keywords.has_grown);
    for (size_t i = 0; !parse.is_written && i < parse.errors.size(); i++) {
        llvm::outs() << parse.errors[i].message << "\n";
    }
    return parse.is_written ? 0 : 1;
}
