<tool id="mlsupertree_compare" name="mlsupertree compare" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>test rival trees, or the monophyly of a clade</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0325</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[
@PREPARE@
@LINK_READING@
#if $candidates
    ## A folder of links, whose names become the trees' names.
    mkdir candidates &&
    #set $taken = []
    #for $dataset in $candidates
        @DATASET_NAME@
        #set $name = ' '.join($name.replace('/', '_').split()).lstrip('.')[:60] or 'tree'
        #silent $taken.append($name)
        #if $taken.count($name) > 1
            #set $name = '%s (dataset %d)' % ($name, len($taken))
        #end if
        ln -s '$dataset' $quote('candidates/%s.tree' % $name) &&
    #end for
#end if
mlsupertree compare
@READING@
#if $candidates
    --candidates candidates
#end if
#if $clade
    --clade $quote(str($clade))
#end if
@CRITERIA@
$rooted
@SEARCH@
--resamples $search.resamples
--output output.tsv
#if 'scores' in $wanted
    --scores scores.tsv
#end if
#if 'consel' in $wanted
    --consel consel.mt
#end if
#if 'compared_trees' in $wanted
    --compared-trees compared_trees.nhx
#end if
@SUMMARY@
@COLUMN_NAMES@
    ]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="candidates"/>
        <expand macro="clade"/>
        <expand macro="criteria"/>
        <expand macro="rooted"/>
        <expand macro="reading"/>
        <expand macro="search" title="Search and resampling">
            <expand macro="resamples"/>
        </expand>
        <expand macro="extras">
            <option value="compared_trees">The trees, in the order of the table (--compared-trees)</option>
            <option value="scores">Table of each input's score on each tree (--scores)</option>
            <option value="consel">Those scores for CONSEL (--consel)</option>
        </expand>
    </inputs>
    <outputs>
        <data name="output" format="tabular" from_work_dir="output.tsv" label="${tool.name} on ${on_string}: tests"/>
        <expand macro="extra" name="compared_trees" format="nhx" suffix="nhx" label="trees"/>
        <expand macro="extra_table" name="scores" label="scores"/>
        <expand macro="extra" name="consel" format="txt" suffix="mt" label="scores for CONSEL"/>
        <expand macro="summary"/>
    </outputs>
    <tests>
        <!-- Two inputs are closer to the best tree, and one to its rival -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <param name="candidates" value="wrappers/best.nwk,wrappers/second_best.nwk" ftype="nhx"/>
            <param name="extras" value="scores,consel"/>
            <output name="output" ftype="tabular">
                <metadata name="column_names" value="tree,log_likelihood,beta,delta,bp,p_kh,p_sh,p_au,wins,losses,p_winning_sites"/>
                <assert_contents>
                    <has_line_matching expression="best.nwk\t.*\t2\t1\t0.875"/>
                    <has_line_matching expression="second_best.nwk\t.*\t1\t2\t0.5"/>
                </assert_contents>
            </output>
            <expand macro="assert_output" name="scores" ftype="tabular">
                <has_line line="tree&#9;best.nwk&#9;second_best.nwk"/>
                <has_n_lines n="6"/>
            </expand>
            <expand macro="assert_output" name="consel" ftype="txt">
                <has_line line="2 5"/>
            </expand>
        </test>
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <param name="clade" value="Avora_prima,Corvel_rubra"/>
            <conditional name="objective">
                <param name="criterion" value="mrp"/>
            </conditional>
            <section name="search">
                <param name="resamples" value="500"/>
            </section>
            <param name="extras" value="compared_trees,summary"/>
            <expand macro="assert_output" name="output" ftype="tabular">
                <has_line_matching expression="with_clade\t22\t1\t.*"/>
                <has_line_matching expression="without_clade\t21\t0\t.*"/>
            </expand>
            <expand macro="assert_output" name="compared_trees" ftype="nhx">
                <has_n_lines n="2"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="verdict" text="undecided"/>
                <has_json_property_with_value property="resamples" value="500"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <expand macro="assert_refusal" text="Give --candidates, or a --clade to test"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Tests whether the input trees reject some rival trees, or a clade. The inputs are the independent
observations, and are resampled as sites are in the tests of sequence trees. By default each input is
scored by its exact Robinson-Foulds log-likelihood.

Give rival trees, a clade, or both. Rival trees must be fully resolved, and hold all the inputs' taxa.

@HELP_TOOLS@

@HELP_INPUTS@

**Reading the result**

The table has a row for each tree. A small p-value rejects that tree.

``p_au``
    The approximately unbiased test. Use this one.
``p_sh``
    Shimodaira and Hasegawa's test, which is conservative.
``p_kh``, ``p_winning_sites``
    Kishino and Hasegawa's test, and the exact sign test of ``wins`` and ``losses``. They are valid
    for two trees chosen beforehand. Rely on the second if fewer than 20 inputs tell the trees apart.
``delta``, ``bp``
    How far the tree is behind the best, and the share of resamples in which it is best.

For a clade, the rows are ``with_clade`` and ``without_clade``, and the summary's ``verdict`` is
supported, rejected or undecided. Trees that were fitted to the inputs that test them have only
approximate p-values.
    ]]></help>
    <expand macro="citations">
        <citation type="doi">10.1080/10635150290069913</citation>
        <citation type="doi">10.1109/TCBB.2009.32</citation>
    </expand>
</tool>
