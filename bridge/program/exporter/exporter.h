/* ferry-clang parses one CUDA source for the device, and writes what its kernels reach as JSON.
 * docs/internals/front-end.md has the format, and source/tree.h the meaning of its words. */
#ifndef FERRY_PROGRAM_EXPORTER_EXPORTER_H
#define FERRY_PROGRAM_EXPORTER_EXPORTER_H

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/JSON.h>

#include <deque>
#include <map>

namespace ferry
{

using namespace clang;
namespace json = llvm::json;

/* An index among the items. */
using Id = int64_t;
constexpr Id none = -1;
using Ids = std::vector<Id>;
using Fields = std::initializer_list<json::Object::KV>;

struct Error {
    SourceLocation place;
    std::string message;
    bool in_function = false;
};

/* Watches the preprocessor, and knows which runs of tokens came from which macro. */
class Macros : public PPCallbacks
{
  public:
    struct Use {
        const IdentifierInfo *name;
        const MacroInfo *macro;
        std::vector<std::string> arguments;
    };

    /* The tokens of a whole expansion, or of one argument at one place in it. */
    struct Run {
        SourceLocation use;       /* of the macro's name */
        SourceLocation parameter; /* invalid for the whole */
        int argument;
        SourceLocation first;
        std::vector<unsigned> argument_runs; /* of the whole: how many each argument has */

        bool operator==(const Run &other) const
        {
            return use == other.use && parameter == other.parameter;
        }
    };

    explicit Macros(Preprocessor &preprocessor) : preprocessor(preprocessor)
    {
    }

    void watch(const Token &token);
    std::string spell(ArrayRef<Token> tokens) const;

    std::map<SourceLocation, Use> uses;
    /* By their first and last tokens; the innermost first. */
    std::map<std::pair<SourceLocation, SourceLocation>, std::vector<Run>> runs;

  private:
    void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange,
                      const MacroArgs *arguments) override;
    std::vector<Run> runs_around(SourceLocation token) const;

    Preprocessor &preprocessor;
    std::vector<Run> open;
    SourceLocation previous;
};

class Exporter
{
  public:
    Exporter(ASTContext &context, const Macros &macros, const std::vector<Error> &errors);

    /* Exports the declaration and all that it reaches. */
    Id root(const NamedDecl *decl);

    std::deque<json::Object> items;
    std::vector<FileID> files;

  private:
    Id add(json::Object item);
    Id add(Fields fields);
    json::Value place(SourceRange range);
    std::string spell(SourceLocation place) const;
    json::Value value(const APValue &constant, QualType of);

    /* declarations.cpp */
    Id type(QualType given);
    void add_sugar(QualType given, json::Object &item);
    Id decl(const NamedDecl *given);
    Id base(const CXXRecordDecl *derived, const CXXBaseSpecifier &specifier);
    Id macro(const Macros::Use &use);
    void describe(const NamedDecl *given, json::Object &item);
    void describe_function(const FunctionDecl *function, json::Object &item);
    void describe_variable(const VarDecl *variable, json::Object &item);
    void describe_record(const CXXRecordDecl *record, json::Object &item);
    void describe_field(const FieldDecl *field, json::Object &item);
    void describe_instance(const TemplateParameterList *parameters,
                           ArrayRef<TemplateArgument> arguments, json::Object &item);
    Ids lengths(const TypeSourceInfo *written);
    std::string symbol(const NamedDecl *given);

    /* statements.cpp */
    Id node(StringRef kind, const Stmt *from, Ids children = {}, Fields fields = {});
    Id unsupported(const Stmt *from, StringRef what);
    Id body(const FunctionDecl *function);
    Id block(const Stmt *given, Ids first = {});
    void add_statement(const Stmt *given, Ids &list);
    void add_declarations(const DeclStmt *given, Ids &list);
    Id statement(const Stmt *given);
    Id with_start(const Stmt *given, const Stmt *start, const DeclStmt *condition, Id inner);
    Id range_loop(const CXXForRangeStmt *loop);
    Id assembly(const GCCAsmStmt *given);
    void mark_macros(const Stmt *given, Id id);

    /* expressions.cpp */
    Id expression(const Expr *given);
    Id initialiser(const Expr *given);
    Id convert(const Expr *given);
    Id implicit(StringRef kind, const Expr *from, QualType of, bool is_lvalue, Ids children,
                Fields fields = {});
    Id load(const Expr *lvalue);
    Id object(const Expr *given, bool is_pointer);
    Id literal(const Expr *given);
    Id name(const Expr *from, const ValueDecl *named);
    Id builtin(const Expr *from, const Expr *variable, unsigned axis);
    Id cast(const CastExpr *given);
    Id to_base(const CastExpr *given);
    Id call(const CallExpr *given);
    Id construct(const CXXConstructExpr *given);
    Id list(const Expr *from, ArrayRef<Expr *> values, const Expr *filler, const FieldDecl *member);

    ASTContext &context;
    SourceManager &sources;
    const Macros &macros;
    const std::vector<Error> &errors;
    std::unique_ptr<MangleContext> mangler;
    std::map<const void *, Id> ids;
    std::deque<const NamedDecl *> waiting;
    SourceRange last_marked;
    /* Of the lambda whose body is being exported. */
    llvm::DenseMap<const ValueDecl *, FieldDecl *> captures;
    FieldDecl *captured_this = nullptr;
};

} // namespace ferry

#endif
