/* The tree has no trace of macros. So each token that the parser gets is traced back through the
 * expansions that made it, and a node is a whole expansion if it has the same first and last
 * tokens. */
#include "program/exporter/exporter.h"

#include <clang/Lex/MacroArgs.h>

namespace ferry
{

std::string Macros::spell(ArrayRef<Token> tokens) const
{
    std::string text;
    for (const Token &token : tokens) {
        text += !text.empty() && token.hasLeadingSpace() ? " " : "";
        text += preprocessor.getSpelling(token);
    }
    return text;
}

void Macros::MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange,
                          const MacroArgs *arguments)
{
    if (preprocessor.getSourceManager().isInSystemHeader(name.getLocation())) {
        return;
    }
    Use use{name.getIdentifierInfo(), definition.getMacroInfo(), {}};
    for (unsigned i = 0; arguments && i < arguments->getNumMacroArguments(); i++) {
        const Token *first = arguments->getUnexpArgument(i);
        use.arguments.push_back(spell({first, MacroArgs::getArgLength(first)}));
    }
    uses[name.getLocation()] = use;
}

/* The outermost comes first. */
std::vector<Macros::Run> Macros::runs_around(SourceLocation token) const
{
    const SourceManager &sources = preprocessor.getSourceManager();
    if (!token.isMacroID()) {
        return {};
    }
    SourceLocation origin = sources.getImmediateExpansionRange(token).getBegin();
    std::vector<Run> around = runs_around(origin);
    if (!sources.isMacroArgExpansion(token)) {
        if (uses.count(origin)) {
            around.push_back({origin, {}, -1, {}, {}});
        }
        return around;
    }
    /* Macros in the argument were expanded before it was put in the parameter's place. */
    std::vector<Run> inner = runs_around(sources.getImmediateSpellingLoc(token));
    auto own = std::mismatch(inner.begin(), inner.end(), around.begin(), around.end()).first;
    auto use = uses.find(sources.getImmediateExpansionRange(origin).getBegin());
    if (use != uses.end()) {
        SmallString<32> buffer;
        StringRef parameter = preprocessor.getSpelling(sources.getSpellingLoc(origin), buffer);
        int index = use->second.macro->getParameterNum(preprocessor.getIdentifierInfo(parameter));
        if (index >= 0) {
            around.push_back({use->first, origin, index, {}, {}});
        }
    }
    around.insert(around.end(), own, inner.end());
    return around;
}

void Macros::watch(const Token &token)
{
    SourceLocation place = token.getLocation();
    if (token.isAnnotation() || (open.empty() && !place.isMacroID())) {
        return;
    }
    std::vector<Run> around;
    if (!preprocessor.getSourceManager().isInSystemHeader(place)) {
        around = runs_around(place);
    }
    auto fresh = std::mismatch(around.begin(), around.end(), open.begin(), open.end()).first;
    while (open.size() > size_t(fresh - around.begin())) {
        runs[{open.back().first, previous}].push_back(open.back());
        open.pop_back();
    }
    for (; fresh != around.end(); ++fresh) {
        for (Run &whole : open) {
            if (fresh->argument >= 0 && whole.argument < 0 && whole.use == fresh->use) {
                whole.argument_runs[fresh->argument]++;
            }
        }
        fresh->first = place;
        fresh->argument_runs.resize(uses.at(fresh->use).macro->getNumParams());
        open.push_back(*fresh);
    }
    previous = place;
}

Id Exporter::macro(const Macros::Use &use)
{
    const MacroInfo *info = use.macro;
    if (ids.count(info)) {
        return ids[info];
    }
    SourceLocation start = info->getDefinitionLoc();
    json::Array parameters;
    for (const IdentifierInfo *parameter : info->params()) {
        parameters.push_back(parameter->getName());
    }
    return ids[info] = add({{"decl", "macro"},
                            {"name", use.name->getName()},
                            {"at", place({start, info->getDefinitionEndLoc()})},
                            {"key", spell(start)},
                            {"is_system", start.isInvalid() || sources.isInSystemHeader(start)},
                            {"is_function_like", info->isFunctionLike()},
                            {"parameters", std::move(parameters)},
                            {"text", macros.spell(info->tokens())}});
}

/* Nodes are made from the inside out, so of several with one range the innermost is marked. */
void Exporter::mark_macros(const Stmt *given, Id id)
{
    SourceRange range = given->getSourceRange();
    auto found = macros.runs.find({range.getBegin(), range.getEnd()});
    bool is_wrapper = range == last_marked && !given->children().empty();
    if (found == macros.runs.end() || is_wrapper) {
        return;
    }
    last_marked = range;
    json::Array *marks = items[id].try_emplace("macros", json::Array()).first->second.getAsArray();
    for (const Macros::Run &run : found->second) {
        const Macros::Use &use = macros.uses.at(run.use);
        json::Object mark{{"^use", int64_t(run.use.getRawEncoding())}};
        if (run.argument >= 0) {
            mark["argument"] = run.argument;
        } else {
            /* A parameter that is pasted, or made a string, has no run. */
            json::Array counts;
            for (unsigned i = 0; i < run.argument_runs.size(); i++) {
                auto is_parameter = [&](const Token &token) {
                    return token.getIdentifierInfo() == use.macro->params()[i];
                };
                counts.push_back(std::max<int64_t>(
                    run.argument_runs[i], llvm::count_if(use.macro->tokens(), is_parameter)));
            }
            mark["@macro"] = macro(use);
            mark["arguments"] = json::Array(use.arguments);
            mark["counts"] = std::move(counts);
        }
        marks->push_back(std::move(mark));
    }
}

} // namespace ferry
