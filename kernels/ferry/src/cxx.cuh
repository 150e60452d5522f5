// What `ferry build` compiles with the C++ functions that #[cxx] declares: the checks of their
// signatures, and the passing of their arguments.
#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace ferry_cxx
{

template <std::size_t I, class First, class... Rest> struct nth : nth<I - 1, Rest...> {
};
template <class First, class... Rest> struct nth<0, First, Rest...> {
    using type = First;
};

// Stands for a field that cannot be found in C++, and fits any type.
struct unknown;
template <class T> constexpr bool is_unknown = std::is_same_v<std::remove_cv_t<T>, unknown>;

// Slot 0 is the result.
template <class R, class... P> struct signature {
    static constexpr std::size_t count = sizeof...(P);
    template <std::size_t I> using slot = typename nth<(I <= count ? I : 0), R, P...>::type;
};
template <class R, class... P> __device__ signature<R, P...> only(R (*)(P...));
template <class> struct overload;
template <class... P> struct overload<void(P...)> {
    template <class R> __device__ static signature<R, P...> of(R (*)(P...));
};

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;
template <class T> using referred = std::remove_pointer_t<std::remove_reference_t<T>>;
template <class T> using pointee = std::conditional_t<is_unknown<T>, T, std::remove_pointer_t<T>>;
template <class T> using element = std::remove_extent_t<T>;

// How Rust passes an argument, and whether the parameter P can take that.
template <class P>
constexpr bool takes_value =
    !std::is_lvalue_reference_v<P> || std::is_const_v<std::remove_reference_t<P>>;
template <class P> constexpr bool takes_mutable = std::is_pointer_v<P> || std::is_reference_v<P>;
template <class P> constexpr bool takes_shared = takes_mutable<P> &&std::is_const_v<referred<P>>;

template <class T>
__host__ __device__ constexpr bool has_layout(std::size_t size, std::size_t align)
{
    if constexpr (std::is_object_v<T> && !is_unknown<T>) {
        return sizeof(T) == size && alignof(T) == align;
    }
    return false;
}

// A plain char and an enum fit either sign.
template <class T> __host__ __device__ constexpr bool is_integer(std::size_t size, bool is_signed)
{
    bool any_sign = std::is_enum_v<T> || std::is_same_v<bare<T>, char>;
    bool is_number = std::is_integral_v<T> && !std::is_same_v<bare<T>, bool>;
    return is_unknown<T> || (has_layout<T>(size, size) &&
                             (any_sign || (is_number && std::is_signed_v<T> == is_signed)));
}

template <class T, class Wanted> __host__ __device__ constexpr bool is_just()
{
    return is_unknown<T> || std::is_same_v<bare<T>, Wanted>;
}

template <class T> __host__ __device__ constexpr bool is_pointer(bool is_writable)
{
    return is_unknown<T> || (std::is_pointer_v<T> && (is_writable || std::is_const_v<pointee<T>>));
}

template <class T> __host__ __device__ constexpr bool is_array(std::size_t length)
{
    return is_unknown<T> || (std::is_array_v<T> && std::extent_v<T> == length);
}

// It is copied as bytes, and never destroyed.
template <class T> __host__ __device__ constexpr bool is_struct(std::size_t size, std::size_t align)
{
    if constexpr (!is_unknown<T> && (std::is_class_v<T> || std::is_union_v<T>)) {
        return has_layout<T>(size, align) && std::is_trivially_destructible_v<T> &&
               !std::is_polymorphic_v<T>;
    }
    return is_unknown<T>;
}

// Whether T is made of public members alone, which can be taken one by one.
template <class T> struct any_base {
    template <class B, class = std::enable_if_t<std::is_base_of_v<B, T> && !std::is_same_v<B, T>>>
    __host__ __device__ operator B() const;
};
template <class T, class = void> constexpr bool has_base = false;
template <class T> constexpr bool has_base<T, std::void_t<decltype(T{any_base<T>()})>> = true;
template <class T> __host__ __device__ constexpr bool is_open()
{
    if constexpr (std::is_class_v<T> && !is_unknown<T>) {
        if constexpr (std::is_aggregate_v<T> && std::is_default_constructible_v<T>) {
            return !std::is_empty_v<T> && !has_base<T>;
        }
    }
    return false;
}

// Room for a T that is never made, to take its members' addresses in.
template <class T> union room {
    char bytes[sizeof(T)];
    T object;
    __host__ __device__ constexpr room() : bytes{}
    {
    }
};
template <class T> constexpr room<T> room_for{};

// A struct's members by position. Those of `members<>` are all unknown.
template <class... M> struct members {
    template <std::size_t I>
    using type = typename nth<(I < sizeof...(M) ? I : sizeof...(M)), M..., unknown>::type;
    const void *addresses[sizeof...(M) + 1];
};

template <class P> __device__ __forceinline__ P value(void *at)
{
    return static_cast<P>(*static_cast<std::remove_reference_t<P> *>(at));
}

template <class P> __device__ __forceinline__ P reference(void *at)
{
    if constexpr (std::is_pointer_v<P>) {
        return static_cast<P>(at);
    } else {
        return value<P>(at);
    }
}

} // namespace ferry_cxx

// These macros are expanded after the program's, which may have any short name.

// Defines `field<T>`, with the type and the offset of T's member of that name, if it has one.
#define FERRY_CXX_FIELD(field, name, expected)                                                     \
    template <class FerryStruct, class = void> struct field {                                      \
        using type = ferry_cxx::unknown;                                                           \
        static constexpr bool is_found = false;                                                    \
        static constexpr bool is_in_place = true;                                                  \
    };                                                                                             \
    template <class FerryStruct>                                                                   \
    struct field<FerryStruct,                                                                      \
                 std::void_t<decltype(FerryStruct::name), decltype(&FerryStruct::name)>> {         \
        using type = decltype(FerryStruct::name);                                                  \
        static constexpr bool is_found = true;                                                     \
        static constexpr bool is_in_place = offsetof(FerryStruct, name) == (expected);             \
    };

// Defines `fits<T>`: whether T has at least as many members as there are braces.
#define FERRY_CXX_FITS(fits, ...)                                                                  \
    template <class FerryStruct, class = void> constexpr bool fits = false;                        \
    template <class FerryStruct>                                                                   \
    constexpr bool fits<FerryStruct, std::void_t<decltype(FerryStruct{__VA_ARGS__})>> = true;

// Defines `bind<T, is_wanted>`, with T's members by position. The rest are names for them.
#define FERRY_CXX_BIND(bind, types, addresses_, ...)                                               \
    template <class FerryStruct, bool is_wanted> struct bind {                                     \
        template <class FerryObject>                                                               \
        __host__ __device__ static constexpr auto of(FerryObject &object)                          \
        {                                                                                          \
            auto &[__VA_ARGS__] = object;                                                          \
            return ferry_cxx::members<FERRY_CXX_LIST types>{{FERRY_CXX_LIST addresses_}};          \
        }                                                                                          \
        using members = decltype(of(std::declval<FerryStruct &>()));                               \
        template <std::size_t ferry_index, std::size_t offset>                                     \
        static constexpr bool                                                                      \
            is_at = offset < sizeof(FerryStruct) &&                                                \
                    of(ferry_cxx::room_for<FerryStruct>.object).addresses[ferry_index] ==          \
                        ferry_cxx::room_for<FerryStruct>.bytes + offset;                           \
    };                                                                                             \
    template <class FerryStruct> struct bind<FerryStruct, false> {                                 \
        using members = ferry_cxx::members<>;                                                      \
        template <std::size_t, std::size_t> static constexpr bool is_at = true;                    \
    };
#define FERRY_CXX_LIST(...) __VA_ARGS__

// Takes the members of the shim's struct N by position, if a field has another name.
#define FERRY_CXX_BY_POSITION(N, other_count)                                                      \
    constexpr bool ferry_as_many_##N =                                                             \
        ferry_fits_##N##_0<ferry_struct_##N> && !ferry_fits_##N##_1<ferry_struct_##N>;             \
    static_assert(!ferry_renamed_##N || ferry_as_many_##N, other_count);                           \
    using ferry_bound_##N =                                                                        \
        ferry_bind_##N<ferry_struct_##N, ferry_renamed_##N && ferry_as_many_##N>;

#define FERRY_CXX_IN(type, at, size, move, constraint)                                             \
    {                                                                                              \
        type ferry_word;                                                                           \
        asm volatile(move : constraint(ferry_word));                                               \
        memcpy(at, &ferry_word, size);                                                             \
    }

#define FERRY_CXX_OUT(type, at, size, move, constraint)                                            \
    {                                                                                              \
        type ferry_word = 0;                                                                       \
        memcpy(&ferry_word, at, size);                                                             \
        asm volatile(move ::constraint(ferry_word));                                               \
    }
