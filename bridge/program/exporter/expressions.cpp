/* Expressions. Those that only wrap another leave a flag on it at most. */
#include "program/exporter/exporter.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/Builtins.h>
#include <llvm/ADT/StringExtras.h>

namespace ferry
{

static const std::map<CastKind, const char *> casts = {
    {CK_LValueToRValue, "load"},
    {CK_NoOp, "no_op"},
    {CK_IntegralCast, "integer"},
    {CK_FloatingCast, "float"},
    {CK_IntegralToFloating, "integer_to_float"},
    {CK_FloatingToIntegral, "float_to_integer"},
    {CK_IntegralToBoolean, "to_bool"},
    {CK_FloatingToBoolean, "to_bool"},
    {CK_PointerToBoolean, "to_bool"},
    {CK_ToVoid, "to_void"},
    {CK_ArrayToPointerDecay, "array_to_pointer"},
    {CK_FunctionToPointerDecay, "function_to_pointer"},
    {CK_NullToPointer, "null_to_pointer"},
    {CK_BitCast, "pointer"},
    {CK_PointerToIntegral, "pointer_to_integer"},
    {CK_IntegralToPointer, "integer_to_pointer"},
    {CK_LValueBitCast, "lvalue_bits"},
    {CK_LValueToRValueBitCast, "bits"},
    {CK_BaseToDerived, "to_derived"}};

static const std::map<UnaryOperatorKind, const char *> unary_operators = {
    {UO_Plus, "+x"},     {UO_Minus, "-x"},   {UO_Not, "~x"},     {UO_LNot, "!x"},
    {UO_Deref, "*x"},    {UO_AddrOf, "&x"},  {UO_PreInc, "++x"}, {UO_PreDec, "--x"},
    {UO_PostInc, "x++"}, {UO_PostDec, "x--"}};

/* "threadIdx" for an expression of that variable's type; otherwise empty. */
static StringRef builtin_variable(const Expr *given)
{
    const CXXRecordDecl *record = given->getType()->getAsCXXRecordDecl();
    StringRef name = record && record->getIdentifier() ? record->getName() : "";
    return name.consume_front("__cuda_builtin_") && name.consume_back("_t") ? name : "";
}

static bool is_warp_size(const Expr *given)
{
    auto *reference = dyn_cast<DeclRefExpr>(given->IgnoreParens());
    const ValueDecl *named = reference ? reference->getDecl() : nullptr;
    return named && named->getIdentifier() && named->getName() == "warpSize" &&
           named->getDeclContext()->isTranslationUnit();
}

Id Exporter::implicit(StringRef kind, const Expr *from, QualType of, bool is_lvalue, Ids children,
                      Fields fields)
{
    Id id = node(kind, from, children, fields);
    items[id]["@type"] = type(of);
    items[id]["is_lvalue"] = is_lvalue;
    items[id]["is_implicit"] = true;
    return id;
}

Id Exporter::load(const Expr *lvalue)
{
    if (auto *temporary = dyn_cast<MaterializeTemporaryExpr>(lvalue->IgnoreImpCasts());
        temporary && context.hasSameUnqualifiedType(temporary->getType(), lvalue->getType())) {
        return expression(temporary->getSubExpr());
    }
    return implicit("cast", lvalue, lvalue->getType().getUnqualifiedType(), false,
                    {expression(lvalue)}, {{"cast", "load"}});
}

Id Exporter::object(const Expr *given, bool is_pointer)
{
    Id id = expression(given);
    if (!is_pointer) {
        return id;
    }
    if (items[id].getString("op") == "&x" && items[id].getBoolean("is_implicit") == true) {
        return *items[id].getArray("@children")->front().getAsInteger();
    }
    return implicit("unary", given, given->getType()->getPointeeType(), true, {id}, {{"op", "*x"}});
}

/* Also of a constant that has no other form, such as sizeof...(T). */
Id Exporter::literal(const Expr *given)
{
    Expr::EvalResult result;
    if (given->isValueDependent() || !given->isPRValue() || !given->getType()->isScalarType() ||
        !given->EvaluateAsRValue(result, context) || result.HasSideEffects) {
        return unsupported(given, given->getStmtClassName());
    }
    SmallString<32> buffer;
    std::string text;
    if (isa<IntegerLiteral, FloatingLiteral, CharacterLiteral>(given) &&
        given->getBeginLoc().isValid()) {
        text = Lexer::getSpelling(sources.getSpellingLoc(given->getBeginLoc()), buffer, sources,
                                  context.getLangOpts());
    }
    if (text.empty() || !(llvm::isDigit(text[0]) || text[0] == '.' || text.back() == '\'')) {
        text = result.Val.getAsString(context, given->getType());
    }
    return node("literal", given, {}, {{"text", text}});
}

Id Exporter::builtin(const Expr *from, const Expr *variable, unsigned axis)
{
    return node("builtin", from, {},
                {{"builtin", builtin_variable(variable)},
                 {"axis", axis},
                 {"is_lvalue", false},
                 {"@type", type(context.UnsignedIntTy)}});
}

Id Exporter::name(const Expr *from, const ValueDecl *named)
{
    if (is_warp_size(from)) {
        Id size = node("builtin", from, {},
                       {{"builtin", "warpSize"},
                        {"is_lvalue", false},
                        {"value", 32},
                        {"@type", type(context.IntTy)}});
        return implicit("temporary", from, from->getType(), true, {size});
    }
    if (named->isInvalidDecl() || !builtin_variable(from).empty()) {
        return unsupported(from, "this use of " + named->getNameAsString());
    }
    if (auto *part = dyn_cast<BindingDecl>(named); part && !captures.count(named)) {
        return expression(part->getBinding());
    }
    return node("name", from, {},
                {{"@decl", decl(named)}, {"@capture", decl(captures.lookup(named))}});
}

Id Exporter::to_base(const CastExpr *given)
{
    const Expr *operand = given->getSubExpr();
    bool is_pointer = operand->getType()->isPointerType();
    QualType now = is_pointer ? operand->getType()->getPointeeType() : operand->getType();
    Id id = object(operand, is_pointer);
    for (const CXXBaseSpecifier *step : given->path()) {
        if (step->isVirtual() || now->getAsCXXRecordDecl()->isInvalidDecl()) {
            return unsupported(given, "a virtual base class");
        }
        Id field = base(now->getAsCXXRecordDecl(), *step);
        now = step->getType().withCVRQualifiers(now.getCVRQualifiers());
        id = implicit("member", given, now, true, {id}, {{"@decl", field}});
    }
    return is_pointer ? implicit("unary", given, given->getType(), false, {id}, {{"op", "&x"}})
                      : id;
}

Id Exporter::cast(const CastExpr *given)
{
    CastKind kind = given->getCastKind();
    const Expr *operand = given->getSubExpr();
    if (kind == CK_ConstructorConversion || kind == CK_UserDefinedConversion) {
        return expression(operand);
    }
    if (kind == CK_DerivedToBase || kind == CK_UncheckedDerivedToBase) {
        return to_base(given);
    }
    if (kind == CK_LValueToRValue && is_warp_size(operand)) {
        return *items[name(operand, nullptr)].getArray("@children")->front().getAsInteger();
    }
    /* Clang writes (float)i as a cast that does nothing, around an implicit one. */
    auto *inner = dyn_cast<ImplicitCastExpr>(operand);
    if (kind == CK_NoOp && isa<ExplicitCastExpr>(given) && inner && inner->isPartOfExplicitCast() &&
        inner->getCastKind() != CK_LValueToRValue &&
        inner->getCastKind() != CK_ArrayToPointerDecay && casts.count(inner->getCastKind())) {
        kind = inner->getCastKind();
        operand = inner->getSubExpr();
    }
    if (!casts.count(kind) || (kind == CK_BitCast && !given->getType()->isPointerType())) {
        return unsupported(given, std::string("cast ") + CastExpr::getCastKindName(kind));
    }
    return node("cast", given, {expression(operand)},
                {{"cast", casts.at(kind)}, {"is_implicit", isa<ImplicitCastExpr>(given)}});
}

Id Exporter::call(const CallExpr *given)
{
    const FunctionDecl *callee = given->getDirectCallee();
    auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
    auto *member = dyn_cast<MemberExpr>(given->getCallee()->IgnoreParens());
    ArrayRef<const Expr *> arguments(given->getArgs(), given->getNumArgs());
    if (isa<CUDAKernelCallExpr>(given)) {
        return unsupported(given, "a launch from device code");
    }
    /* Clang does not instantiate these. */
    switch (callee ? callee->getBuiltinID() : 0) {
    case Builtin::BImove:
    case Builtin::BIforward:
    case Builtin::BIas_const:
    case Builtin::BImove_if_noexcept:
        return implicit("cast", given, given->getType(), true, {expression(arguments[0])},
                        {{"cast", "no_op"}});
    case Builtin::BIaddressof:
    case Builtin::BI__addressof:
    case Builtin::BI__builtin_addressof:
        return node("unary", given, {expression(arguments[0])}, {{"op", "&x"}});
    }
    Ids parts;
    if (!callee) {
        parts.push_back(expression(given->getCallee()));
    } else if (method && method->isVirtual() && !(member && member->hasQualifier())) {
        return unsupported(given, "a virtual call");
    } else if (member && method && method->isImplicitObjectMemberFunction()) {
        const Expr *self = member->getBase();
        if (!builtin_variable(self).empty()) {
            return node("list", given,
                        {builtin(self, self, 0), builtin(self, self, 1), builtin(self, self, 2)});
        }
        parts.push_back(object(self, member->isArrow()));
    }
    if (method && method->isTrivial() &&
        (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())) {
        return node("assign", given,
                    {member ? parts[0] : expression(arguments[0]), load(arguments.back())});
    }
    for (const Expr *argument : arguments) {
        parts.push_back(expression(argument));
    }
    return node("call", given, parts, {{"@decl", decl(callee)}});
}

Id Exporter::construct(const CXXConstructExpr *given)
{
    const CXXConstructorDecl *constructor = given->getConstructor();
    if (given->isElidable() || (constructor->isTrivial() && given->getNumArgs() == 1)) {
        return load(given->getArg(0));
    }
    if (constructor->isTrivial()) {
        return node("zero", given);
    }
    Ids arguments;
    for (const Expr *argument : given->arguments()) {
        arguments.push_back(expression(argument));
    }
    return node("construct", given, arguments, {{"@decl", decl(constructor)}});
}

Id Exporter::list(const Expr *from, ArrayRef<Expr *> values, const Expr *filler,
                  const FieldDecl *member)
{
    if (!from->getType()->isArrayType() && !from->getType()->isRecordType()) {
        return values.empty()       ? node("zero", from)
               : values.size() == 1 ? expression(values[0])
                                    : unsupported(from, "a list for a vector or a complex number");
    }
    Ids parts;
    for (const Expr *one : values) {
        parts.push_back(expression(one ? one : filler));
    }
    const ConstantArrayType *array = context.getAsConstantArrayType(from->getType());
    auto is_zero = [](const Expr *given, auto &&self) -> bool {
        auto *inner = dyn_cast<InitListExpr>(given);
        return isa<ImplicitValueInitExpr>(given) ||
               (inner && (!inner->hasArrayFiller() || self(inner->getArrayFiller(), self)) &&
                llvm::all_of(inner->inits(), [&](const Expr *one) { return self(one, self); }));
    };
    while (array && filler && !is_zero(filler, is_zero) && parts.size() < array->getZExtSize()) {
        parts.push_back(expression(filler));
    }
    return node("list", from, parts, {{"@decl", decl(member)}});
}

Id Exporter::convert(const Expr *given)
{
    auto flagged = [&](const Expr *inner, const char *key, json::Value flag) {
        Id id = expression(inner);
        items[id][key] = std::move(flag);
        return id;
    };
    if (auto *e = dyn_cast<ParenExpr>(given)) {
        return flagged(e->getSubExpr(), "is_parenthesised", true);
    }
    if (auto *e = dyn_cast<CXXDefaultArgExpr>(given)) {
        return flagged(e->getExpr(), "is_default_argument", true);
    }
    if (auto *e = dyn_cast<SubstNonTypeTemplateParmExpr>(given)) {
        Id id = flagged(e->getReplacement(), "template_parameter", e->getParameter()->getName());
        items[id]["is_implicit"] = false;
        return id;
    }
    if (auto *e = dyn_cast<FullExpr>(given)) {
        return expression(e->getSubExpr());
    }
    if (auto *e = dyn_cast<CXXBindTemporaryExpr>(given)) {
        return expression(e->getSubExpr());
    }
    if (auto *e = dyn_cast<CXXDefaultInitExpr>(given)) {
        return expression(e->getExpr());
    }
    if (auto *e = dyn_cast<CXXRewrittenBinaryOperator>(given)) {
        return expression(e->getSemanticForm());
    }
    if (auto *e = dyn_cast<CompoundLiteralExpr>(given)) {
        return expression(e->getInitializer());
    }
    if (auto *e = dyn_cast<PredefinedExpr>(given); e && e->getFunctionName()) {
        return expression(e->getFunctionName());
    }
    if (auto *e = dyn_cast<clang::StringLiteral>(given)) {
        return node("string", e, {}, {{"bytes", llvm::toHex(e->getBytes())}});
    }
    if (auto *e = dyn_cast<DeclRefExpr>(given)) {
        return name(e, e->getDecl());
    }
    if (auto *e = dyn_cast<PseudoObjectExpr>(given)) {
        auto *property = dyn_cast<MSPropertyRefExpr>(e->getSyntacticForm()->IgnoreParens());
        if (property && !builtin_variable(property->getBaseExpr()).empty()) {
            return builtin(e, property->getBaseExpr(),
                           property->getPropertyDecl()->getName()[0] - 'x');
        }
    }
    if (auto *e = dyn_cast<CXXThisExpr>(given)) {
        return node("this", e, {},
                    {{"is_implicit", e->isImplicit()}, {"@capture", decl(captured_this)}});
    }
    if (auto *e = dyn_cast<MemberExpr>(given)) {
        return !isa<FieldDecl>(e->getMemberDecl())
                   ? name(e, e->getMemberDecl())
                   : node("member", e, {object(e->getBase(), e->isArrow())},
                          {{"@decl", decl(e->getMemberDecl())}});
    }
    if (auto *e = dyn_cast<ArraySubscriptExpr>(given);
        e && e->getBase()->getType()->isPointerType()) {
        return node("index", e, {expression(e->getBase()), expression(e->getIdx())});
    }
    if (auto *e = dyn_cast<UnaryOperator>(given)) {
        if (e->getOpcode() == UO_Extension) {
            return expression(e->getSubExpr());
        }
        if (unary_operators.count(e->getOpcode())) {
            return node("unary", e, {expression(e->getSubExpr())},
                        {{"op", unary_operators.at(e->getOpcode())}});
        }
    }
    if (auto *e = dyn_cast<CompoundAssignOperator>(given)) {
        return node("assign", e, {expression(e->getLHS()), expression(e->getRHS())},
                    {{"op", e->getOpcodeStr().drop_back()},
                     {"@operand_type", type(e->getComputationLHSType())}});
    }
    if (auto *e = dyn_cast<BinaryOperator>(given);
        e && !e->isPtrMemOp() && e->getOpcode() != BO_Cmp) {
        Ids operands{expression(e->getLHS()), expression(e->getRHS())};
        return e->isAssignmentOp() ? node("assign", e, operands)
                                   : node("binary", e, operands, {{"op", e->getOpcodeStr()}});
    }
    if (auto *e = dyn_cast<ConditionalOperator>(given)) {
        return node("conditional", e,
                    {expression(e->getCond()), expression(e->getTrueExpr()),
                     expression(e->getFalseExpr())});
    }
    if (auto *e = dyn_cast<CastExpr>(given)) {
        return cast(e);
    }
    if (auto *e = dyn_cast<CallExpr>(given)) {
        return call(e);
    }
    if (auto *e = dyn_cast<CXXConstructExpr>(given)) {
        return construct(e);
    }
    if (auto *e = dyn_cast<InitListExpr>(given)) {
        e = e->isSemanticForm() ? e : e->getSemanticForm();
        return e->isTransparent() || e->isStringLiteralInit()
                   ? expression(e->getInit(0))
                   : list(e, e->inits(), e->getArrayFiller(), e->getInitializedFieldInUnion());
    }
    if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(given)) {
        return node("zero", given);
    }
    if (auto *e = dyn_cast<MaterializeTemporaryExpr>(given)) {
        return implicit("temporary", e, e->getType(), true, {expression(e->getSubExpr())});
    }
    if (auto *e = dyn_cast<ArrayInitLoopExpr>(given);
        e && e->getType().isTriviallyCopyableType(context)) {
        return load(e->getCommonExpr()->getSourceExpr());
    }
    if (auto *e = dyn_cast<LambdaExpr>(given)) {
        Ids values;
        for (const Expr *one : e->capture_inits()) {
            values.push_back(expression(one));
        }
        return node("lambda", e, values, {{"@decl", decl(e->getLambdaClass())}});
    }
    if (auto *e = dyn_cast<UnaryExprOrTypeTraitExpr>(given)) {
        return node("sizeof", e, {},
                    {{"text", e->getKind() == UETT_SizeOf ? "sizeof" : "alignof"},
                     {"@operand_type", type(e->getTypeOfArgument())}});
    }
    if (auto *e = dyn_cast<StmtExpr>(given)) {
        return node("block_value", e, {block(e->getSubStmt())});
    }
    return literal(given);
}

Id Exporter::expression(const Expr *given)
{
    if (!given) {
        return none;
    }
    if (given->containsErrors()) {
        return unsupported(given, "an expression that uses a declaration with an error");
    }
    Id id = convert(given);
    Expr::EvalResult result;
    if (given->isPRValue() && given->getType()->isScalarType() && !given->isValueDependent() &&
        given->EvaluateAsRValue(result, context) && !result.HasSideEffects &&
        !result.HasUndefinedBehavior) {
        items[id]["value"] = value(result.Val, given->getType());
    }
    if (items[id].getBoolean("is_implicit") != true) {
        mark_macros(given, id);
    }
    return id;
}

Id Exporter::initialiser(const Expr *given)
{
    auto *made = dyn_cast_or_null<CXXConstructExpr>(given);
    bool does_nothing = made && made->getConstructor()->isTrivial() && !made->getNumArgs() &&
                        !made->requiresZeroInitialization();
    return does_nothing ? none : expression(given);
}

} // namespace ferry
