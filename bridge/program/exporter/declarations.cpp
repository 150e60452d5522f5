/* Types, constants and declarations. */
#include "program/exporter/exporter.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

namespace ferry
{

constexpr unsigned most_list_items = 1 << 18;

Exporter::Exporter(ASTContext &context, const Macros &macros, const std::vector<Error> &errors)
    : context(context), sources(context.getSourceManager()), macros(macros), errors(errors),
      mangler(context.createMangleContext())
{
}

Id Exporter::add(json::Object item)
{
    items.push_back(std::move(item));
    return items.size() - 1;
}

Id Exporter::add(Fields fields)
{
    return add(json::Object(fields));
}

json::Value Exporter::place(SourceRange range)
{
    auto [file, begin] = sources.getDecomposedExpansionLoc(range.getBegin());
    if (range.isInvalid() || !sources.getFileEntryRefForID(file)) {
        return nullptr;
    }
    SourceLocation last = sources.getExpansionRange(range.getEnd()).getEnd();
    unsigned end = sources.getFileID(last) != file
                       ? begin
                       : sources.getFileOffset(last) +
                             Lexer::MeasureTokenLength(last, sources, context.getLangOpts());
    size_t index = llvm::find(files, file) - files.begin();
    if (index == files.size()) {
        files.push_back(file);
    }
    return json::Array{int64_t(index), sources.getLineNumber(file, begin),
                       sources.getColumnNumber(file, begin), begin, end};
}

/* The same in every source that includes the file. */
std::string Exporter::spell(SourceLocation location) const
{
    auto [file, offset] = sources.getDecomposedExpansionLoc(location);
    OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    return entry ? (sources.getFileManager().getCanonicalName(*entry) + ":" + Twine(offset)).str()
                 : "";
}

static bool is_laid_out(const RecordDecl *record)
{
    return record->isCompleteDefinition() && !record->isInvalidDecl() &&
           !record->isDependentContext();
}

/* An integer; a double's bits in a string; true for a null pointer; a list; or null for none. */
json::Value Exporter::value(const APValue &constant, QualType of)
{
    if (constant.isInt() && constant.getInt().getBitWidth() <= 64) {
        return int64_t(constant.getInt().extend(65).trunc(64).getSExtValue());
    }
    if (constant.isFloat()) {
        llvm::APFloat real = constant.getFloat();
        bool inexact;
        real.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &inexact);
        return std::to_string(real.bitcastToAPInt().getZExtValue());
    }
    if (constant.isLValue() && constant.isNullPointer()) {
        return true;
    }
    json::Array parts;
    if (constant.isArray() && constant.getArraySize() <= most_list_items) {
        for (unsigned i = 0; i < constant.getArraySize(); i++) {
            parts.push_back(value(i < constant.getArrayInitializedElts()
                                      ? constant.getArrayInitializedElt(i)
                                      : constant.getArrayFiller(),
                                  context.getAsArrayType(of)->getElementType()));
        }
    } else if (constant.isStruct()) {
        const CXXRecordDecl *record = of->getAsCXXRecordDecl();
        for (const CXXBaseSpecifier &specifier : record->bases()) {
            parts.push_back(value(constant.getStructBase(parts.size()), specifier.getType()));
        }
        for (const FieldDecl *field : record->fields()) {
            if (!field->isUnnamedBitField()) {
                parts.push_back(
                    value(constant.getStructField(field->getFieldIndex()), field->getType()));
            }
        }
    } else {
        return nullptr;
    }
    bool is_whole = !llvm::is_contained(parts, json::Value(nullptr));
    return is_whole ? json::Value(std::move(parts)) : nullptr;
}

static const char *kind_of(QualType type)
{
    return type->isVoidType()                                             ? "void"
           : type->isBooleanType() && !type->isEnumeralType()             ? "bool"
           : type->isEnumeralType()                                       ? "enum"
           : type->isIntegerType()                                        ? "integer"
           : type->isRealFloatingType()                                   ? "float"
           : type->isNullPtrType()                                        ? "nullptr"
           : type->isPointerType()                                        ? "pointer"
           : type->isReferenceType()                                      ? "reference"
           : type->isConstantArrayType() || type->isIncompleteArrayType() ? "array"
           : type->isRecordType()                                         ? "record"
           : type->isFunctionType()                                       ? "function"
                                                                          : "unsupported";
}

void Exporter::add_sugar(QualType given, json::Object &item)
{
    for (QualType next; (next = given.getSingleStepDesugaredType(context)) != given; given = next) {
        if (auto *alias = dyn_cast<TypedefType>(given.getTypePtr())) {
            if (alias->getDecl()->isInvalidDecl()) {
                item["type"] = "unsupported";
                item["spelling"] = alias->getDecl()->getName();
                return;
            }
            item["@alias"] = decl(alias->getDecl());
        } else if (auto *argument = dyn_cast<SubstTemplateTypeParmType>(given.getTypePtr())) {
            item["parameter"] = argument->getReplacedParameter()->getName();
        } else {
            continue;
        }
        item["@meaning"] = type(next);
        return;
    }
}

Id Exporter::type(QualType given)
{
    if (given.isNull()) {
        return none;
    }
    if (ids.count(given.getAsOpaquePtr())) {
        return ids[given.getAsOpaquePtr()];
    }
    QualType canonical = given.getCanonicalType();
    const RecordDecl *record = given->getBaseElementTypeUnsafe()->getAsRecordDecl();
    bool is_broken = given->isDependentType() || given->isUndeducedType() ||
                     given->isPlaceholderType() || (record && record->isInvalidDecl());
    json::Object item{
        {"type", is_broken ? "unsupported" : kind_of(given)},
        {"spelling", canonical.getUnqualifiedType().getAsString(context.getPrintingPolicy())},
        {"is_const", canonical.isConstQualified()},
        {"is_volatile", canonical.isVolatileQualified()},
        {"is_restrict", canonical.isRestrictQualified()},
        {"is_signed", given->isSignedIntegerOrEnumerationType()},
        {"is_char", given->isSpecificBuiltinType(BuiltinType::Char_S) ||
                        given->isSpecificBuiltinType(BuiltinType::Char_U)}};
    if (is_broken) {
        return ids[given.getAsOpaquePtr()] = add(std::move(item));
    }
    if (!given->isIncompleteType() && !given->isFunctionType()) {
        TypeInfoChars layout = context.getTypeInfoInChars(given);
        item["size"] = layout.Width.getQuantity();
        item["align"] = layout.Align.getQuantity();
    }
    if (given->isPointerType() || given->isReferenceType()) {
        item["@target"] = type(given->getPointeeType());
    } else if (const ArrayType *array = context.getAsArrayType(given)) {
        item["@target"] = type(array->getElementType());
        if (auto *sized = dyn_cast<ConstantArrayType>(array)) {
            item["length"] = int64_t(sized->getZExtSize());
        }
    } else if (auto *function = given->getAs<FunctionType>()) {
        item["@target"] = type(function->getReturnType());
    } else if (const TagDecl *tag = given->getAsTagDecl()) {
        item["@decl"] = decl(tag);
        if (auto *enumeration = dyn_cast<EnumDecl>(tag)) {
            item["@target"] = type(enumeration->getIntegerType());
        }
    }
    add_sugar(given, item);
    return ids[given.getAsOpaquePtr()] = add(std::move(item));
}

/* The declaration that says the most. */
static const NamedDecl *definition_of(const NamedDecl *given)
{
    const NamedDecl *found = nullptr;
    if (auto *function = dyn_cast<FunctionDecl>(given)) {
        found = function->getDefinition();
    } else if (auto *variable = dyn_cast<VarDecl>(given)) {
        found = variable->getInitializingDeclaration();
    } else if (auto *tag = dyn_cast<TagDecl>(given)) {
        found = tag->getDefinition();
    }
    /* Each function keeps its own extern __shared__ array, though all are one. */
    return given->isLocalExternDecl() && given->hasAttr<CUDASharedAttr>() ? given
           : found                                                        ? found
                   : cast<NamedDecl>(given->getCanonicalDecl());
}

Id Exporter::decl(const NamedDecl *given)
{
    if (!given) {
        return none;
    }
    given = definition_of(given);
    if (!ids.count(given)) {
        ids[given] = add(json::Object());
        waiting.push_back(given);
    }
    return ids[given];
}

Id Exporter::root(const NamedDecl *given)
{
    Id id = decl(given);
    for (; !waiting.empty(); waiting.pop_front()) {
        describe(waiting.front(), items[ids[waiting.front()]]);
    }
    return id;
}

Id Exporter::base(const CXXRecordDecl *derived, const CXXBaseSpecifier &specifier)
{
    if (ids.count(&specifier)) {
        return ids[&specifier];
    }
    const ASTRecordLayout &layout = context.getASTRecordLayout(derived);
    const CXXRecordDecl *record = specifier.getType()->getAsCXXRecordDecl();
    CharUnits offset = specifier.isVirtual() ? layout.getVBaseClassOffset(record)
                                             : layout.getBaseClassOffset(record);
    return ids[&specifier] = add({{"decl", "field"},
                                  {"name", record->getName()},
                                  {"at", place(specifier.getSourceRange())},
                                  {"@type", type(specifier.getType())},
                                  {"^parent", decl(derived)},
                                  {"is_base", true},
                                  {"bits", context.toBits(offset)}});
}

std::string Exporter::symbol(const NamedDecl *given)
{
    if (given->isInvalidDecl() || given->isTemplated() || !mangler->shouldMangleDeclName(given)) {
        return given->getNameAsString();
    }
    std::string name;
    llvm::raw_string_ostream out(name);
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(given)) {
        mangler->mangleName(GlobalDecl(constructor, Ctor_Complete), out);
    } else if (auto *destructor = dyn_cast<CXXDestructorDecl>(given)) {
        mangler->mangleName(GlobalDecl(destructor, Dtor_Complete), out);
    } else if (auto *function = dyn_cast<FunctionDecl>(given)) {
        mangler->mangleName(GlobalDecl(function), out);
    } else {
        mangler->mangleName(GlobalDecl(llvm::cast<VarDecl>(given)), out);
    }
    return name;
}

void Exporter::describe_instance(const TemplateParameterList *parameters,
                                 ArrayRef<TemplateArgument> arguments, json::Object &item)
{
    json::Array all;
    for (unsigned i = 0; i < arguments.size() && i < parameters->size(); i++) {
        bool is_pack = arguments[i].getKind() == TemplateArgument::Pack;
        for (const TemplateArgument &argument :
             is_pack ? arguments[i].getPackAsArray() : arguments.slice(i, 1)) {
            std::string spelling;
            llvm::raw_string_ostream out(spelling);
            argument.print(context.getPrintingPolicy(), out, false);
            json::Object one{{"name", parameters->getParam(i)->getName()}, {"spelling", spelling}};
            if (argument.getKind() == TemplateArgument::Type) {
                one["@type"] = type(argument.getAsType());
            } else if (argument.getKind() == TemplateArgument::Integral) {
                one["@type"] = type(argument.getIntegralType());
                one["value"] = value(APValue(argument.getAsIntegral()), {});
            }
            all.push_back(std::move(one));
        }
    }
    item["arguments"] = std::move(all);
}

template <typename Attribute> static bool is_written(const Decl *given)
{
    return given->hasAttr<Attribute>() && !given->getAttr<Attribute>()->isImplicit();
}

/* A lambda that is made a pointer leads to a static function, whose body Clang leaves empty. This
 * gives the operator() that it stands for, and any other function as it is. */
static const FunctionDecl *as_written(const FunctionDecl *function)
{
    auto *method = dyn_cast<CXXMethodDecl>(function);
    if (!method || !method->isLambdaStaticInvoker()) {
        return function;
    }
    const FunctionDecl *call = method->getParent()->getLambdaCallOperator();
    if (const TemplateArgumentList *arguments = method->getTemplateSpecializationArgs()) {
        void *unused;
        call =
            call->getDescribedFunctionTemplate()->findSpecialization(arguments->asArray(), unused);
    }
    return call ? call : function;
}

void Exporter::describe_function(const FunctionDecl *function, json::Object &item)
{
    auto *method = dyn_cast<CXXMethodDecl>(function);
    item["decl"] = "function";
    item["role"] = function->hasAttr<CUDAGlobalAttr>()                  ? "kernel"
                   : isa<CXXConstructorDecl>(function)                  ? "constructor"
                   : isa<CXXDestructorDecl>(function)                   ? "destructor"
                   : method && method->isImplicitObjectMemberFunction() ? "method"
                                                                        : "free";
    item["symbol"] = symbol(function);
    item["@type"] = type(function->getReturnType());
    item["is_const_method"] = method && method->isConst();
    item["is_virtual"] = method && method->isVirtual();
    item["is_variadic"] = function->isVariadic();
    item["is_extern_c"] = function->isExternC();
    item["is_noinline"] = function->hasAttr<NoInlineAttr>();
    item["is_constexpr"] = function->isConstexpr();
    item["is_external"] = function->isExternallyVisible();
    item["is_defined"] = function->isDefined();
    Ids parameters;
    for (const ParmVarDecl *parameter : as_written(function)->parameters()) {
        parameters.push_back(decl(parameter));
    }
    item["@members"] = json::Array(parameters);
    if (auto *bounds = function->getAttr<CUDALaunchBoundsAttr>()) {
        for (auto [key, bound] : {std::pair{"max_threads", bounds->getMaxThreads()},
                                  std::pair{"min_blocks", bounds->getMinBlocks()}}) {
            Expr::EvalResult result;
            if (bound && !bound->isValueDependent() && bound->EvaluateAsInt(result, context)) {
                item[key] = value(result.Val, {});
            }
        }
    }
    if (const FunctionTemplateDecl *primary = function->getPrimaryTemplate()) {
        describe_instance(primary->getTemplateParameters(),
                          function->getTemplateSpecializationArgs()->asArray(), item);
    }
    if (function->isTemplateInstantiation() && function->getTemplateInstantiationPattern()) {
        item["pattern"] = spell(function->getTemplateInstantiationPattern()->getLocation());
    }
    /* Clang's headers do not define CUDA's functions as nvcc's do. */
    StringRef file = sources.getFilename(sources.getExpansionLoc(function->getLocation()));
    if (function->doesThisDeclarationHaveABody() && !file.contains("/__clang_cuda_")) {
        item["@body"] = body(as_written(function));
    }
}

void Exporter::describe_variable(const VarDecl *variable, json::Object &item)
{
    bool is_shared = variable->hasAttr<CUDASharedAttr>();
    bool is_const = variable->getType().isConstant(context);
    item["decl"] = "variable";
    item["space"] = isa<ParmVarDecl>(variable) ? "parameter"
                    : is_shared ? (variable->hasExternalStorage() ? "extern_shared" : "shared")
                    : variable->hasLocalStorage()                       ? "local"
                    : is_written<CUDAConstantAttr>(variable)            ? "constant"
                    : is_written<CUDADeviceAttr>(variable) || !is_const ? "device"
                                                                        : "global";
    item["is_constexpr"] = variable->isConstexpr();
    item["is_local"] = variable->isLocalVarDeclOrParm();
    if (variable->hasGlobalStorage()) {
        item["symbol"] = symbol(variable);
        item["is_external"] = variable->isExternallyVisible() && !is_shared;
        item["is_defined"] = variable->hasDefinition() || variable->hasInit();
    }
    const Expr *start = isa<ParmVarDecl>(variable) ? nullptr : variable->getInit();
    if (!start || start->isValueDependent() || variable->isInvalidDecl()) {
        return;
    }
    Id first = variable->hasGlobalStorage() ? initialiser(start) : none;
    item["@initialiser"] = first;
    if (first != none || (is_const && variable->hasLocalStorage())) {
        const APValue *constant = variable->evaluateValue();
        item["value"] = constant ? value(*constant, variable->getType()) : nullptr;
    }
}

void Exporter::describe_field(const FieldDecl *field, json::Object &item)
{
    item["decl"] = "field";
    if (!is_laid_out(field->getParent())) {
        return;
    }
    item["bits"] = int64_t(context.getFieldOffset(field));
    item["bit_width"] = field->isBitField() ? field->getBitWidthValue() : 0;
    auto *closure = llvm::cast<CXXRecordDecl>(field->getParent());
    if (closure->isLambda() && field->getFieldIndex() < closure->capture_size()) {
        const LambdaCapture *capture = closure->getCapture(field->getFieldIndex());
        const ValueDecl *variable =
            capture->capturesVariable() ? capture->getCapturedVar() : nullptr;
        item["name"] = variable ? variable->getName() : "this";
        item["^captured"] = decl(variable);
    }
}

void Exporter::describe_record(const CXXRecordDecl *record, json::Object &item)
{
    item["decl"] = "record";
    item["is_union"] = record->isUnion();
    if (!is_laid_out(record)) {
        return;
    }
    Ids members;
    for (const CXXBaseSpecifier &specifier : record->bases()) {
        members.push_back(base(record, specifier));
    }
    for (const FieldDecl *field : record->fields()) {
        if (!field->isUnnamedBitField()) {
            members.push_back(decl(field));
        }
    }
    item["@members"] = json::Array(members);
    item["has_vtable"] = record->isDynamicClass();
    item["is_closure"] = record->isLambda();
    item["captures_by_default"] =
        record->isLambda() && record->getLambdaCaptureDefault() != LCD_None;
    item["is_passed_by_address"] = !record->canPassInRegisters();
    if (record->hasNonTrivialDestructor()) {
        item["^destructor"] = decl(record->getDestructor());
    }
    if (record->isLambda() && !record->isGenericLambda()) {
        item["^call_operator"] = decl(record->getLambdaCallOperator());
    }
    if (auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record)) {
        auto *partial = dyn_cast<ClassTemplatePartialSpecializationDecl *>(
            instance->getSpecializedTemplateOrPartial());
        describe_instance(partial ? partial->getTemplateParameters()
                                  : instance->getSpecializedTemplate()->getTemplateParameters(),
                          instance->getTemplateInstantiationArgs().asArray(), item);
    }
    if (const CXXRecordDecl *pattern = record->getTemplateInstantiationPattern()) {
        item["pattern"] = spell(pattern->getLocation());
    }
}

Ids Exporter::lengths(const TypeSourceInfo *written)
{
    Ids all;
    for (TypeLoc part = written ? written->getTypeLoc() : TypeLoc(); part;
         part = part.getNextTypeLoc()) {
        if (auto array = part.getAs<ArrayTypeLoc>()) {
            all.push_back(expression(array.getSizeExpr()));
        }
    }
    return all;
}

/* With no template arguments, and no namespaces that are inline or have no name. */
static std::string qualify(const NamedDecl *given)
{
    std::string name = given->getNameAsString();
    for (const DeclContext *scope = given->getDeclContext(); scope; scope = scope->getParent()) {
        auto *named = dyn_cast<NamedDecl>(scope);
        if (named && named->getDeclName() && !scope->isInlineNamespace() &&
            !scope->isTransparentContext()) {
            name = named->getNameAsString() + "::" + name;
        }
    }
    return name;
}

void Exporter::describe(const NamedDecl *given, json::Object &item)
{
    SourceLocation location = given->getLocation();
    auto *function = dyn_cast<FunctionDecl>(given);
    const FunctionDecl *written = function ? as_written(function) : nullptr;
    SourceRange range = (written ? written : given)->getSourceRange();
    const FunctionDecl *pattern = written ? written->getTemplateInstantiationPattern() : nullptr;
    if (pattern) {
        const FunctionTemplateDecl *whole = pattern->getDescribedFunctionTemplate();
        range = whole ? whole->getSourceRange() : pattern->getSourceRange();
    }
    if (written && isLambdaCallOperator(written)) {
        range.setBegin(llvm::cast<CXXMethodDecl>(function)->getParent()->getLocation());
    }
    item["name"] = given->getNameAsString();
    item["key"] = spell(location);
    item["at"] = place(range);
    item["first_at"] = place(given->getCanonicalDecl()->getSourceRange());
    item["is_implicit"] = given->isImplicit();
    item["is_system"] = location.isInvalid() || sources.isInSystemHeader(location) ||
                        (function && function->getBuiltinID() && !function->isDefined());
    item["align"] = given->getMaxAlignment() / 8;
    const DeclContext *scope = given->getLexicalDeclContext()->isFunctionOrMethod()
                                   ? given->getLexicalDeclContext()
                                   : given->getDeclContext();
    auto *parent = dyn_cast<NamedDecl>(scope);
    if (!scope->isFunctionOrMethod()) {
        item["qualified"] = qualify(given);
    }
    if (parent && !scope->isDependentContext() &&
        (isa<TagDecl>(parent) || parent->hasAttr<CUDADeviceAttr>() ||
         parent->hasAttr<CUDAGlobalAttr>())) {
        item[function ? "@parent" : "^parent"] = decl(parent);
    }
    if (auto *typed = dyn_cast<ValueDecl>(given); typed && !function) {
        item["@type"] = type(typed->getType());
    }
    if (auto *declarator = dyn_cast<DeclaratorDecl>(given); declarator && !function) {
        item["@lengths"] = json::Array(lengths(declarator->getTypeSourceInfo()));
    }
    if (auto *tag = dyn_cast<TagDecl>(given)) {
        QualType own = context.getCanonicalTagType(tag);
        item["^type"] = type(own);
        item["text"] = own.getAsString(context.getPrintingPolicy());
        if (const TypedefNameDecl *alias = tag->getTypedefNameForAnonDecl()) {
            item["name"] = alias->getName();
            item["qualified"] = qualify(alias);
        }
        if (scope->isFunctionOrMethod() && isa<FunctionDecl>(scope)) {
            item["holder"] = symbol(parent);
        }
    }
    if (function) {
        describe_function(function, item);
    } else if (auto *variable = dyn_cast<VarDecl>(given)) {
        describe_variable(variable, item);
    } else if (auto *field = dyn_cast<FieldDecl>(given)) {
        describe_field(field, item);
    } else if (auto *record = dyn_cast<CXXRecordDecl>(given)) {
        describe_record(record, item);
    } else if (auto *enumeration = dyn_cast<EnumDecl>(given)) {
        Ids members;
        for (const EnumConstantDecl *enumerator : enumeration->enumerators()) {
            members.push_back(decl(enumerator));
        }
        item["decl"] = "enum";
        item["is_scoped"] = enumeration->isScoped();
        item["@members"] = json::Array(members);
    } else if (auto *enumerator = dyn_cast<EnumConstantDecl>(given)) {
        item["decl"] = "enumerator";
        item["value"] = value(APValue(enumerator->getInitVal()), {});
        item["@initialiser"] = expression(enumerator->getInitExpr());
    } else if (auto *alias = dyn_cast<TypedefNameDecl>(given)) {
        item["decl"] = "alias";
        item["@type"] = type(alias->getUnderlyingType());
    } else {
        item["decl"] = "variable";
        item["is_local"] = true;
    }
}

} // namespace ferry
