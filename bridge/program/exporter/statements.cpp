/* Function bodies and statements. */
#include "program/exporter/exporter.h"

#include <clang/AST/Attr.h>

namespace ferry
{

Id Exporter::node(StringRef kind, const Stmt *from, Ids children, Fields fields)
{
    json::Object item(fields);
    item["node"] = kind;
    item["at"] = place(from->getSourceRange());
    if (!children.empty()) {
        item["@children"] = json::Array(children);
    }
    if (auto *typed = dyn_cast<Expr>(from); typed && kind != "block") {
        item.try_emplace("@type", type(typed->getType()));
        item.try_emplace("is_lvalue", typed->isGLValue());
    }
    return add(std::move(item));
}

Id Exporter::unsupported(const Stmt *from, StringRef what)
{
    return node("unsupported", from, {}, {{"text", what.str()}});
}

Id Exporter::body(const FunctionDecl *function)
{
    const Stmt *whole = function->getBody();
    /* Clang leaves out a statement that has an error. */
    for (const Error &error : errors) {
        if (error.place.isValid() &&
            sources.isPointWithin(error.place, sources.getExpansionLoc(function->getBeginLoc()),
                                  sources.getExpansionRange(whole->getEndLoc()).getEnd())) {
            return node("block", whole, {unsupported(whole, error.message)});
        }
    }
    auto *method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->getParent()->isLambda()) {
        method->getParent()->getCaptureFields(captures, captured_this);
    }
    Ids first;
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(function)) {
        for (const CXXCtorInitializer *one : constructor->inits()) {
            Id field = decl(one->getMember());
            for (const CXXBaseSpecifier &specifier : constructor->getParent()->bases()) {
                if (one->isBaseInitializer() &&
                    context.hasSameUnqualifiedType(specifier.getType(), {one->getBaseClass(), 0})) {
                    field = base(constructor->getParent(), specifier);
                }
            }
            Id start = initialiser(one->getInit());
            if (field == none && !one->isDelegatingInitializer()) {
                first.push_back(unsupported(one->getInit(), "initialiser of an indirect member"));
            } else if (start != none) {
                first.push_back(add({{"node", "initialise"},
                                     {"at", place(one->getSourceRange())},
                                     {"is_implicit", !one->isWritten()},
                                     {"@decl", field},
                                     {"@children", json::Array{start}}}));
            }
        }
    }
    Id id = block(whole, first);
    captures.clear();
    last_marked = {}; // the next instance of a template has the same ranges
    captured_this = nullptr;
    return id;
}

Id Exporter::block(const Stmt *given, Ids list)
{
    auto *braces = dyn_cast<CompoundStmt>(given);
    if (!braces) {
        add_statement(given, list);
        return node("block", given, list, {{"is_implicit", true}});
    }
    for (const Stmt *inner : braces->body()) {
        add_statement(inner, list);
    }
    return node("block", given, list);
}

void Exporter::add_declarations(const DeclStmt *given, Ids &list)
{
    auto declare = [&](const VarDecl *variable) {
        list.push_back(variable->isInvalidDecl()
                           ? unsupported(given, "a variable whose type has an error")
                           : node("declare", given, {initialiser(variable->getInit())},
                                  {{"@decl", decl(variable)}}));
        if (!given->isSingleDecl()) {
            items[list.back()]["at"] = place(
                {variable == *given->decl_begin() ? given->getBeginLoc() : variable->getLocation(),
                 variable->getEndLoc()});
        }
    };
    size_t before = list.size();
    for (const Decl *one : given->decls()) {
        if (auto *variable = dyn_cast<VarDecl>(one)) {
            declare(variable);
        }
        if (auto *whole = dyn_cast<DecompositionDecl>(one)) {
            for (const BindingDecl *part : whole->bindings()) {
                if (part->getHoldingVar()) {
                    declare(part->getHoldingVar());
                }
            }
        }
    }
    if (list.size() == before) {
        list.push_back(node("empty", given));
    }
}

static int64_t unroll_count(const ASTContext &context, const LoopHintAttr *hint)
{
    if (hint->getOption() == LoopHintAttr::UnrollCount) {
        return hint->getValue()->EvaluateKnownConstInt(context).getExtValue();
    }
    return hint->getOption() != LoopHintAttr::Unroll   ? 0
           : hint->getState() == LoopHintAttr::Disable ? 1
                                                       : -1;
}

void Exporter::add_statement(const Stmt *given, Ids &list)
{
    if (auto *declarations = dyn_cast<DeclStmt>(given)) {
        add_declarations(declarations, list);
    } else if (auto *label = dyn_cast<SwitchCase>(given)) {
        auto *one = dyn_cast<CaseStmt>(label);
        list.push_back(!one            ? node("default", label)
                       : one->getRHS() ? unsupported(label, "case range")
                                       : node("case", label, {expression(one->getLHS())}));
        items[list.back()]["at"] = place({label->getKeywordLoc(), label->getColonLoc()});
        add_statement(label->getSubStmt(), list);
    } else if (auto *target = dyn_cast<LabelStmt>(given)) {
        list.push_back(node("label", target, {}, {{"text", target->getName()}}));
        items[list.back()]["at"] = place(target->getIdentLoc());
        add_statement(target->getSubStmt(), list);
    } else if (auto *attributed = dyn_cast<AttributedStmt>(given)) {
        add_statement(attributed->getSubStmt(), list);
        for (const Attr *attribute : attributed->getAttrs()) {
            if (auto *hint = dyn_cast<LoopHintAttr>(attribute)) {
                items[list.back()]["unroll"] = unroll_count(context, hint);
            }
        }
    } else if (auto *computed = dyn_cast<Expr>(given)) {
        list.push_back(expression(computed));
    } else {
        list.push_back(statement(given));
        mark_macros(given, list.back());
    }
}

Id Exporter::with_start(const Stmt *given, const Stmt *start, const DeclStmt *condition, Id inner)
{
    Ids list;
    for (const Stmt *one : {start, static_cast<const Stmt *>(condition)}) {
        if (one) {
            add_statement(one, list);
        }
    }
    list.push_back(inner);
    return list.size() == 1 ? inner : node("block", given, list, {{"is_implicit", true}});
}

Id Exporter::range_loop(const CXXForRangeStmt *loop)
{
    const VarDecl *variable = loop->getLoopVariable();
    if (!loop->getCond() || variable->isInvalidDecl()) {
        return unsupported(loop, "a range with an error");
    }
    const ArrayType *array = context.getAsArrayType(loop->getRangeInit()->getType());
    if (array && !isa<DecompositionDecl>(variable) && array->getElementType()->isScalarType() &&
        context.hasSameUnqualifiedType(array->getElementType(),
                                       variable->getType().getNonReferenceType())) {
        return node("for_each", loop, {expression(loop->getRangeInit()), block(loop->getBody())},
                    {{"@decl", decl(variable)}});
    }
    Ids start, first;
    for (const DeclStmt *one : {loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt()}) {
        add_declarations(one, start);
    }
    add_declarations(loop->getLoopVarStmt(), first);
    return node("for", loop,
                {node("block", loop->getRangeStmt(), start, {{"is_implicit", true}}),
                 expression(loop->getCond()), expression(loop->getInc()),
                 block(loop->getBody(), first)});
}

Id Exporter::assembly(const GCCAsmStmt *given)
{
    Ids operands;
    json::Array constraints;
    for (unsigned i = 0; i < given->getNumOutputs(); i++) {
        operands.push_back(expression(given->getOutputExpr(i)));
        constraints.push_back(std::string(given->getOutputConstraint(i)));
    }
    for (unsigned i = 0; i < given->getNumInputs(); i++) {
        operands.push_back(expression(given->getInputExpr(i)));
        constraints.push_back(std::string(given->getInputConstraint(i)));
    }
    bool clobbers_memory = false;
    for (unsigned i = 0; i < given->getNumClobbers(); i++) {
        clobbers_memory |= given->getClobber(i) == "memory";
    }
    return node("asm", given, operands,
                {{"text", std::string(given->getAsmString())},
                 {"constraints", std::move(constraints)},
                 {"outputs", given->getNumOutputs()},
                 {"is_volatile", given->isVolatile()},
                 {"clobbers_memory", clobbers_memory}});
}

Id Exporter::statement(const Stmt *given)
{
    if (isa<CompoundStmt>(given)) {
        return block(given);
    }
    if (auto *branch = dyn_cast<IfStmt>(given); branch && !branch->isConsteval()) {
        Ids parts{expression(branch->getCond()), block(branch->getThen()), none};
        if (const Stmt *other = branch->getElse()) {
            parts[2] = isa<IfStmt>(other) ? statement(other) : block(other);
        }
        return with_start(given, branch->getInit(), branch->getConditionVariableDeclStmt(),
                          node("if", given, parts, {{"is_constexpr", branch->isConstexpr()}}));
    }
    if (auto *choice = dyn_cast<SwitchStmt>(given)) {
        return with_start(
            given, choice->getInit(), choice->getConditionVariableDeclStmt(),
            node("switch", given, {expression(choice->getCond()), block(choice->getBody())}));
    }
    if (auto *loop = dyn_cast<ForStmt>(given); loop && !loop->getConditionVariable()) {
        Ids start;
        if (loop->getInit()) {
            add_statement(loop->getInit(), start);
        }
        return node(
            "for", given,
            {start.empty()       ? none
             : start.size() == 1 ? start[0]
                                 : node("block", loop->getInit(), start, {{"is_implicit", true}}),
             expression(loop->getCond()), expression(loop->getInc()), block(loop->getBody())});
    }
    if (auto *loop = dyn_cast<CXXForRangeStmt>(given)) {
        return with_start(given, loop->getInit(), nullptr, range_loop(loop));
    }
    if (auto *loop = dyn_cast<WhileStmt>(given); loop && !loop->getConditionVariable()) {
        return node("while", given, {expression(loop->getCond()), block(loop->getBody())});
    }
    if (auto *loop = dyn_cast<DoStmt>(given)) {
        return node("do", given, {block(loop->getBody()), expression(loop->getCond())});
    }
    if (auto *exit = dyn_cast<ReturnStmt>(given)) {
        return node("return", given, {expression(exit->getRetValue())});
    }
    if (auto *jump = dyn_cast<GotoStmt>(given)) {
        return node("goto", given, {}, {{"text", jump->getLabel()->getName()}});
    }
    if (auto *code = dyn_cast<GCCAsmStmt>(given)) {
        return assembly(code);
    }
    return isa<BreakStmt>(given)      ? node("break", given)
           : isa<ContinueStmt>(given) ? node("continue", given)
           : isa<NullStmt>(given)     ? node("empty", given)
           : isa<ForStmt, WhileStmt>(given)
               ? unsupported(given, "a declaration in a loop's condition")
               : unsupported(given, given->getStmtClassName());
}

} // namespace ferry
